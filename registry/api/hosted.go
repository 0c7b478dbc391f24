package api

import "encoding/json"

// RoomRequest asks for a hosted room.
type RoomRequest struct {
	Region string `json:"region"`
	// Latencies and MaxLatencyMS take the place of Region, as in a [ReservationRequest].
	Latencies    map[string]map[string]float64 `json:"latencies,omitempty"`
	MaxLatencyMS int64                         `json:"max_latency_ms,omitempty"`
	// Name is made up when it is empty.
	Name string `json:"name,omitempty"`
	// Config is any JSON, and reaches the game server as it was written.
	Config json.RawMessage `json:"config,omitempty"`
	// Capacity is the deployment's when it is nil or 0.
	Capacity   *int              `json:"capacity,omitempty" lenient:"omitzero"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Private    bool              `json:"private,omitempty"`
	// Teams are the deployment's when there are none.
	Teams map[string]Team `json:"teams,omitempty"`
	// Version holds the room to a deployment. With 0, it follows the current one.
	Version int `json:"version,omitempty"`
}

// RoomUpdate changes a hosted room. From then on, its server's reports do not change what it has set.
type RoomUpdate struct {
	// Config takes the place of the room's. null takes that away, as does an update with no field at all.
	Config   json.RawMessage `json:"config"`
	Private  *bool           `json:"private,omitempty"`
	Capacity *int            `json:"capacity,omitempty"`
	// Attributes, unless nil, take the place of those that the room was made with.
	Attributes map[string]string `json:"attributes,omitzero"`
}

// ChangesConfig reports whether the update replaces the room's config, or takes it away.
func (u *RoomUpdate) ChangesConfig() bool {
	return u.Config != nil || u.Private == nil && u.Capacity == nil && u.Attributes == nil
}

// ConsoleInput is for the standard input of a hosted room's server.
type ConsoleInput struct {
	Line string `json:"line"`
}

// RoomPlacement is a room's stay in one process.
type RoomPlacement struct {
	Room     string `json:"room"`
	Session  string `json:"session"`
	Process  string `json:"process"`
	PlacedAt Time   `json:"placed_at"`
	// LeftAt is nil while the room is in the process.
	LeftAt *Time `json:"left_at"`
}

// RoomPlacementList holds placements, oldest first.
type RoomPlacementList struct {
	Placements []RoomPlacement `json:"placements"`
}

// Connection says how to reach a room. It has an address only when the room is active.
type Connection struct {
	Status Status `json:"status"`
	// Process is the ID of a hosted room's process, once it has one.
	Process    string      `json:"process,omitempty"`
	Transport  string      `json:"transport,omitempty"`
	Host       string      `json:"host,omitempty"`
	Port       int         `json:"port,omitempty"`
	ExtraPorts []NamedPort `json:"extra_ports,omitzero"`
}

// RoomsFile is what the file named by USHER_ROOMS_FILE holds: the present rooms
// of a hosted process, oldest first. The file is replaced whole at each change.
type RoomsFile struct {
	Rooms []HostedRoom `json:"rooms"`
}

// HostedRoom is a room as its process is told of it.
type HostedRoom struct {
	Name string `json:"name"`
	// Session is new for each placement of the room.
	Session    string            `json:"session"`
	Capacity   int               `json:"capacity"`
	Attributes map[string]string `json:"attributes"`
	Private    bool              `json:"private"`
	Config     json.RawMessage   `json:"config,omitempty"`
	Teams      map[string]Team   `json:"teams,omitempty"`
}
