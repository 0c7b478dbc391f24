package api

import "encoding/json"

// ReservationRequest asks for a seat in one room for every player of a party.
type ReservationRequest struct {
	Players []string `json:"players"`
	// Room asks for the room of this name, in place of a search.
	Room string `json:"room,omitempty"`
	// Regions are tried in order. With none, any region will do.
	Regions []string `json:"regions,omitempty"`
	// Latencies, in ms by player and region, takes the place of Regions: regions
	// are tried by the party's worst latency, lowest first.
	Latencies map[string]map[string]float64 `json:"latencies,omitempty"`
	// MaxLatencyMS leaves out the regions of Latencies that are worse. 0 is no limit.
	MaxLatencyMS int64             `json:"max_latency_ms,omitempty"`
	Attributes   map[string]string `json:"attributes,omitempty"`
	Strategy     Strategy          `json:"strategy,omitempty"`
	// Create makes a hosted room when none fits, in the first region that has space.
	Create bool `json:"create,omitempty"`
	// Private says whether a room that Create makes is. By default, one that Room names is.
	Private *bool `json:"private,omitempty"`
	// Version asks for hosted rooms of this deployment, in place of the current one.
	Version int `json:"version,omitempty"`
}

// Strategy says which of the rooms that fit is chosen.
type Strategy string

// The strategies. An empty one means pack.
const (
	// StrategyPack chooses the room with the fewest free seats.
	StrategyPack Strategy = "pack"
	// StrategySpread chooses the room with the most.
	StrategySpread Strategy = "spread"
)

// Reservation is a party's seats.
type Reservation struct {
	ID          string   `json:"id"`
	Room        Room     `json:"room"`
	Tickets     []Ticket `json:"tickets"`
	ExpiresInMS int64    `json:"expires_in_ms"`
}

// Ticket lets one player into one room, once.
type Ticket struct {
	Player string `json:"player"`
	Ticket string `json:"ticket"`
}

// AdmitRequest is a game server's check of a ticket.
type AdmitRequest struct {
	Ticket string `json:"ticket"`
}

// Admission says whose ticket it was.
type Admission struct {
	Player string `json:"player"`
	// Config is that of a hosted room.
	Config json.RawMessage `json:"config,omitempty"`
}

// Player says where a player is. It names rooms by their ID.
type Player struct {
	Player      string       `json:"player"`
	Seats       []PlayerSeat `json:"seats"`
	RemovedFrom []string     `json:"removed_from"`
}

// PlayerSeat is one of a player's seats.
type PlayerSeat struct {
	Room string `json:"room"`
	Seat Seat   `json:"seat"`
}

// PlayersQuery filters and pages an environment's players.
type PlayersQuery struct {
	// Search is part of the player's id, in any case.
	Search string
	Fleet  string
	Limit  int
	Cursor string
}

// PlayerPage is a page of the players who have a seat or a removal, by id.
type PlayerPage struct {
	Players    []Player `json:"players"`
	Total      int      `json:"total"`
	NextCursor *string  `json:"next_cursor"`
	AgeMS      int64    `json:"age_ms"`
}
