package api

import "encoding/json"

// Room is one match or lobby.
type Room struct {
	// ID is "fleet/name".
	ID       string `json:"id"`
	Fleet    string `json:"fleet"`
	Name     string `json:"name"`
	Region   string `json:"region"`
	Instance string `json:"instance"`
	// InstanceRooms counts the instance's rooms, this one included.
	InstanceRooms int     `json:"instance_rooms"`
	Session       string  `json:"session"`
	Hosting       Hosting `json:"hosting"`
	Status        Status  `json:"status"`
	// Version is the deployment of a hosted room.
	Version       *int      `json:"version"`
	TakesCommands bool      `json:"takes_commands"`
	Placement     Placement `json:"placement"`
	Drain         *Drain    `json:"drain"`
	Private       bool      `json:"private"`
	StudioState   string    `json:"studio_state"`
	Heartbeat     Heartbeat `json:"heartbeat"`
	BeatAgeMS     int64     `json:"beat_age_ms"`
	CreatedAt     Time      `json:"created_at"`
	Capacity      int       `json:"capacity"`
	// Players counts connected and admitted seats.
	Players int `json:"players"`
	Held    int `json:"held"`
	Free    int `json:"free"`
	// Over counts the players past a capacity that was lowered.
	Over           int               `json:"over"`
	RosterMismatch bool              `json:"roster_mismatch"`
	Connect        Connect           `json:"connect"`
	Attributes     map[string]string `json:"attributes"`
	// Teams has the spectators too, whom the room's own counts leave out.
	Teams map[string]TeamSeats `json:"teams,omitempty"`
	// Waiting says what a room that is starting waits for, such as a node.
	Waiting string `json:"waiting,omitempty"`
	// EndReason says why a hosted room was destroyed, and Error names the cause if that was a failure.
	EndReason string `json:"end_reason,omitempty"`
	Error     string `json:"error,omitempty"`
	// Config is that of a hosted room. It and Roster are nil in lists.
	Config json.RawMessage `json:"config,omitempty"`
	Roster []RosterEntry   `json:"roster,omitzero"`
	// Holds has the players whose seats are held. Removed has the first 100 who were removed, of RemovedCount.
	// StillListed has those of them whom the server goes on reporting. None of these is in lists.
	Holds        []RosterEntry `json:"holds,omitempty"`
	Removed      []string      `json:"removed,omitempty"`
	RemovedCount int           `json:"removed_count,omitempty"`
	StillListed  []string      `json:"still_listed,omitempty"`
}

// RosterEntry is a player in a room.
type RosterEntry struct {
	Player string `json:"player"`
	Seat   Seat   `json:"seat"`
	Team   string `json:"team,omitempty"`
}

// Seat is how far a player has come into a room.
type Seat string

// The states of a seat.
const (
	SeatHeld      Seat = "held"
	SeatAdmitted  Seat = "admitted"
	SeatConnected Seat = "connected"
)

// Placement says whether players can be placed in a room.
type Placement string

// The placements. A room has the first that applies.
const (
	PlacementSessionClosing Placement = "session_closing"
	PlacementSelfClosed     Placement = "self_closed"
	PlacementDraining       Placement = "draining"
	PlacementFull           Placement = "full"
	PlacementOpen           Placement = "open"
)

// Heartbeat says whether a room's server has been heard within its window.
type Heartbeat string

// The states of a heartbeat.
const (
	HeartbeatFresh Heartbeat = "fresh"
	HeartbeatStale Heartbeat = "stale"
)

// Hosting says who started a room's server.
type Hosting string

// The kinds of hosting.
const (
	HostingExternal Hosting = "external"
	HostingPooled   Hosting = "pooled"
	HostingManaged  Hosting = "managed"
)

// Status is where a room is in its life. An external room is always active.
type Status string

// The statuses. The first two are live.
const (
	StatusStarting  Status = "starting"
	StatusActive    Status = "active"
	StatusSuspended Status = "suspended"
	StatusDestroyed Status = "destroyed"
)

// Drain says why a room takes no new players, and when it closes.
type Drain struct {
	Cause DrainCause `json:"cause"`
	// ClosesInMS is nil when there is no deadline.
	ClosesInMS *int64 `json:"closes_in_ms"`
}

// DrainCause is the reason for a [Drain].
type DrainCause string

// The causes of a drain.
const (
	DrainLifetime DrainCause = "lifetime"
	DrainOperator DrainCause = "operator"
	DrainServer   DrainCause = "server"
)

// RoomDrain asks that a room get no new players.
type RoomDrain struct {
	// ClosesInMS, if set, is when the room closes.
	ClosesInMS *int64 `json:"closes_in_ms,omitempty" lenient:"deadline"`
}

// FreeRoomsQuery narrows a search for free rooms. Its zero value finds any.
type FreeRoomsQuery struct {
	Region     string
	MinFree    int
	Attributes map[string]string
	// Where is that of a [ReservationRequest].
	Where map[string]Condition
	// Version asks for hosted rooms of this deployment, in place of the current one. AnyVersion takes those of all.
	Version    int
	AnyVersion bool
	// Limit is 100 when 0.
	Limit int
}

// RoomsQuery filters, sorts and pages an environment's rooms.
type RoomsQuery struct {
	Fleet       string
	Region      string
	Instance    string
	Hosting     Hosting
	Status      Status
	Placement   Placement
	Heartbeat   Heartbeat
	StudioState string
	Private     *bool
	MinFree     int
	Attributes  map[string]string
	// Version is the deployment of hosted rooms. Empty takes only rooms with no seat taken.
	Version int
	Empty   bool
	// MinAgeMS is the least time since a room was made, and MinBeatAgeMS since its last beat or its suspension.
	MinAgeMS, MinBeatAgeMS int
	// Search is part of the name, fleet, instance or region, in any case.
	Search string
	// Sort is players (the default), name, fleet, region, placement, heartbeat, created or instance.
	Sort string
	// Order is asc or desc. The default is desc for players and asc for the rest.
	Order  string
	Limit  int
	Cursor string
}

// RoomList answers a search for free rooms.
type RoomList struct {
	Rooms []Room `json:"rooms"`
}

// RoomPage is a page of an environment's rooms.
type RoomPage struct {
	Rooms []Room `json:"rooms"`
	// Total counts the rooms that match, on all pages.
	Total      int     `json:"total"`
	NextCursor *string `json:"next_cursor"`
	// AgeMS is how old the list is.
	AgeMS int64 `json:"age_ms"`
}

// Summary counts an environment's live rooms.
type Summary struct {
	Rooms     int               `json:"rooms"`
	Players   int               `json:"players"`
	Held      int               `json:"held"`
	Placement map[Placement]int `json:"placement"`
	Heartbeat map[Heartbeat]int `json:"heartbeat"`
	// Regions counts the rooms of each region.
	Regions map[string]int `json:"regions,omitempty"`
	AgeMS   int64          `json:"age_ms"`
}
