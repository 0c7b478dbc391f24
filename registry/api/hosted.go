package api

import "encoding/json"

// RoomRequest asks for a hosted room.
type RoomRequest struct {
	Region string `json:"region"`
	// Name is made up when it is empty.
	Name string `json:"name,omitempty"`
	// Config is any JSON, and reaches the game server as it was written.
	Config json.RawMessage `json:"config,omitempty"`
	// Capacity is the deployment's when it is nil or 0.
	Capacity   *int              `json:"capacity,omitempty" lenient:"omitzero"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Private    bool              `json:"private,omitempty"`
	// Version holds the room to a deployment. With 0, it follows the current one.
	Version int `json:"version,omitempty"`
}

// RoomUpdate changes a hosted room.
type RoomUpdate struct {
	// Config takes the place of the room's. With none, the room has none.
	Config json.RawMessage `json:"config"`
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
}
