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
	// AnyVersion takes those of every deployment. Over HTTP it is the version "any".
	AnyVersion bool `json:"-"`
	// NewRoom is Create with a description of the room. Over HTTP it is an object in create.
	NewRoom *NewRoom `json:"-"`

	// Where has conditions on attributes. With a range that has both ends, the room nearest its middle wins.
	Where map[string]Condition `json:"where,omitempty"`
	// Team has the teams that will do, in order of preference. With none, the party joins the emptiest playing team.
	Team []string `json:"team,omitempty"`
	// AllowClosed lets the party into the Room that it names when that is self_closed.
	AllowClosed bool `json:"allow_closed,omitempty"`
	// Exclusive refuses a party that has a player admitted or connected in another room of the fleet.
	Exclusive bool `json:"exclusive,omitempty"`
	// Data has any JSON for each player, which their [Admission] answers with.
	Data map[string]json.RawMessage `json:"data,omitempty"`
}

// Condition is what an attribute must meet. A room that lacks the attribute meets only Not.
type Condition struct {
	// GTE and LTE are the ends of a range of numbers, and belong to it.
	GTE *float64 `json:"gte,omitempty"`
	LTE *float64 `json:"lte,omitempty"`
	In  []string `json:"in,omitempty"`
	Not []string `json:"not,omitempty"`
}

// NewRoom describes the room that a reservation makes, with the fields of a [RoomRequest].
type NewRoom struct {
	Config   json.RawMessage `json:"config,omitempty"`
	Capacity *int            `json:"capacity,omitempty" lenient:"omitzero"`
	Teams    map[string]Team `json:"teams,omitempty"`
	Private  *bool           `json:"private,omitempty"`
	// Attributes are laid over those that the room gets from the reservation's Attributes and Where.
	Attributes map[string]string `json:"attributes,omitempty"`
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
	// Team is the party's, in a room that has teams.
	Team string `json:"team,omitempty"`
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
	// Team and Data are those of the player's seat.
	Team string          `json:"team,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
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
