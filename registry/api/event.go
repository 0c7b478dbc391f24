package api

import "encoding/json"

// Event is something that happened in a fleet.
type Event struct {
	// ID grows within a fleet. Pass it as "after" to read on from here.
	ID    string    `json:"id"`
	At    Time      `json:"at"`
	Type  EventType `json:"type"`
	Env   string    `json:"env"`
	Fleet string    `json:"fleet"`
	// Room is the room's name.
	Room     string          `json:"room,omitempty"`
	Instance string          `json:"instance,omitempty"`
	Session  string          `json:"session,omitempty"`
	Player   string          `json:"player,omitempty"`
	Team     string          `json:"team,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	// Connect goes with [EventRoomReady], and ExitCode with [EventProcessStopped].
	Connect  *Connect `json:"connect,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
}

// EventType is the kind of an [Event].
type EventType string

// The types of event.
const (
	EventRoomCreated    EventType = "room.created"
	EventRoomStale      EventType = "room.stale"
	EventRoomClosing    EventType = "room.closing"
	EventRoomRemoved    EventType = "room.removed"
	EventPlayerRemoved  EventType = "player.removed"
	EventPlayerRestored EventType = "player.restored"
	EventPlayerKicked   EventType = "player.kicked"
	// These need the fleet's PlayerEvents.
	EventPlayerJoined EventType = "player.joined"
	EventPlayerLeft   EventType = "player.left"
	EventSeatExpired  EventType = "seat.expired"
	// These are about hosted rooms, and about processes, whose ID is the event's Instance.
	EventRoomReady      EventType = "room.ready"
	EventRoomSuspended  EventType = "room.suspended"
	EventProcessStarted EventType = "process.started"
	EventProcessStopped EventType = "process.stopped"
	// EventsLost stands in for events that the log dropped before they were read. It has the ID of the last of them.
	EventsLost EventType = "events.lost"
)

// EventPage is a page of a fleet's events, oldest first.
type EventPage struct {
	Events     []Event `json:"events"`
	NextCursor *string `json:"next_cursor"`
}
