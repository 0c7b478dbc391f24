package api

import (
	"cmp"
	"encoding/json"
)

// Beat is an instance's report of the whole present state of some of its rooms.
type Beat struct {
	Instance string `json:"instance"`
	Region   string `json:"region,omitempty"`
	// Seq, if not 0, must grow with each beat.
	Seq   uint64   `json:"seq,omitempty"`
	Rooms []Report `json:"rooms"`
}

// Report is the whole state of one room.
type Report struct {
	Name string `json:"name"`
	// Session tells one match from the next in a room of the same name.
	Session  string `json:"session,omitempty"`
	Capacity int    `json:"capacity"`
	// Players left nil means none, unless PlayerCount stands in for it.
	Players     []string          `json:"players"`
	PlayerCount *int              `json:"player_count,omitempty"`
	Phase       Phase             `json:"phase,omitempty"`
	Private     bool              `json:"private,omitempty"`
	StudioState string            `json:"studio_state,omitempty"`
	Attributes  map[string]string `json:"attributes,omitempty"`
	Connect     Connect           `json:"connect,omitzero"`
	// Teams make Capacity the sum of the playing ones, so it may be 0.
	Teams map[string]Team `json:"teams,omitempty"`
	// KeepSeats is for a server that can neither check tickets nor count its players. A reserved seat
	// then counts as admitted until it is freed.
	KeepSeats bool `json:"keep_seats,omitempty"`
	// Result goes with [PhaseEnded], and comes out in the room's last event.
	Result json.RawMessage `json:"result,omitempty"`
}

// Phase is what a server says of its room.
type Phase string

// The phases. An empty one means open.
const (
	PhaseOpen       Phase = "open"
	PhaseDraining   Phase = "draining"
	PhaseSelfClosed Phase = "self_closed"
	PhaseClosing    Phase = "closing"
	PhaseEnded      Phase = "ended"
	// PhaseSuspended confirms [DoSuspend].
	PhaseSuspended Phase = "suspended"
)

// Connect tells players how to reach a room. usher only hands it on.
type Connect struct {
	Host      string `json:"host,omitempty"`
	Port      int    `json:"port,omitempty"`
	Transport string `json:"transport,omitempty"`
	String    string `json:"string,omitempty"`
	// Extra holds the server's other fields, such as {"steam_id":"7656…"}. Over HTTP they stand beside Host.
	Extra Object `json:"extra_fields,omitempty"`
}

// Object is the text of a JSON object, or "". Unlike a [json.RawMessage], it can be compared.
type Object string

// MarshalJSON writes the object itself.
func (o Object) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(o, "null")), nil }

// UnmarshalJSON keeps the object as it was written.
func (o *Object) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*o = Object(text)
	}
	return nil
}

// BeatReply answers a beat. Every room that is not in Errors was taken.
type BeatReply struct {
	NextBeatMS int64       `json:"next_beat_ms"`
	Commands   []Command   `json:"commands"`
	Errors     []RoomError `json:"errors"`
	Warnings   []string    `json:"warnings"`
}

// RoomError says why one report of a beat was refused.
type RoomError struct {
	Room    string `json:"room"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Command is something that a server must do. It repeats until a beat shows it done.
type Command struct {
	Room string `json:"room"`
	// Session is that of the report which the command answers, or of the room to open.
	Session string `json:"session,omitempty"`
	Do      Action `json:"do"`
	// Reason goes with [DoClose], and Player with [DoKick].
	Reason string `json:"reason,omitempty"`
	Player string `json:"player,omitempty"`
	// Drain goes with [DoDrain].
	*Drain
	// Opening goes with [DoOpen].
	*Opening
}

// CommandList answers a server that waits for commands.
type CommandList struct {
	Commands []Command `json:"commands"`
	// Cursor goes into the next request as "after".
	Cursor string `json:"cursor"`
}

// Opening describes the room that a hosted process must open.
type Opening struct {
	Capacity   int               `json:"capacity"`
	Attributes map[string]string `json:"attributes"`
	Private    bool              `json:"private"`
	Config     json.RawMessage   `json:"config,omitempty"`
	Teams      map[string]Team   `json:"teams,omitempty"`
}

// Action is the kind of a [Command].
type Action string

// The actions.
const (
	// DoClose asks the server to end the room and report [PhaseEnded].
	DoClose Action = "close"
	// DoKick asks it to disconnect a player, and to stop listing them.
	DoKick Action = "kick"
	// DoDrain tells it that the room gets no new players. It confirms with [PhaseDraining].
	DoDrain Action = "drain"
	// DoUndrain tells a server that confirmed a drain that it was undone. It confirms with another phase.
	DoUndrain Action = "undrain"
	// DoSendRoster asks for a report that lists the players.
	DoSendRoster Action = "send_roster"
	// DoOpen tells a hosted process of a new room. It confirms by reporting the room.
	DoOpen Action = "open"
	// DoSuspend asks a hosted process to save a room and let go of it. It confirms with [PhaseSuspended].
	DoSuspend Action = "suspend"
)
