package record

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/registry/api"
)

// fields reads text in which every field is followed by its separator.
type fields string

func (f *fields) next() string {
	// Most fields are a few bytes, for which a loop beats a call.
	text := string(*f)
	for i := range len(text) {
		if text[i] == field[0] {
			*f = fields(text[i+1:])
			return text[:i]
		}
	}
	*f = ""
	return text
}

func (f *fields) number() int {
	n, _ := strconv.Atoi(f.next()) // "" is 0
	return n
}

func (f *fields) skip(count int) {
	for range count {
		f.next()
	}
}

func (f *fields) connect() api.Connect {
	connect := api.Connect{Host: unescape(f.next()), Port: f.number(), Transport: unescape(f.next())}
	text, extra, _ := strings.Cut(f.next(), item)
	connect.String, connect.Extra = unescape(text), api.Object(unescape(extra))
	return connect
}

func (f *fields) attributes() map[string]string {
	attributes := map[string]string{}
	for rest := *f; rest != ""; {
		key := unescape(rest.next())
		attributes[key] = unescape(rest.next())
	}
	return attributes
}

// Connect reads the address in a room's [Details].
func Connect(details string) api.Connect {
	f := fields(details)
	f.skip(1)
	return f.connect()
}

// Time reads a time as the scripts write it.
func Time(ms string) api.Time {
	n, _ := strconv.ParseInt(ms, 10, 64)
	return api.Time{Time: time.UnixMilli(n).UTC()}
}

// Room reads what rooms.describe in lua/rooms/lib/rooms.lua wrote at the time now, in ms.
func Room(fleet, text string, now int64) api.Room {
	f := fields(text)
	room := api.Room{Fleet: fleet, Name: f.next(), InstanceRooms: f.number(), BeatAgeMS: max(0, now-beatTime(f.next()))}
	room.ID = fleet + "/" + room.Name
	summary, state := splitRecord(string(f))
	_, pairs := readSummary(fields(summary), state, &room, now)
	room.Attributes = pairs.attributes()
	return room
}

// readSummary fills a room from its record, and returns its next deadline and its attributes unread.
func readSummary(f fields, state string, room *api.Room, now int64) (due string, attributes fields) {
	room.Hosting, room.Status, room.TakesCommands = api.HostingExternal, api.StatusActive, true
	room.Instance, room.Session, room.Region, room.Capacity = f.next(), f.next(), f.next(), f.number()
	f.skip(1) // phase
	room.Private = f.next() != ""
	f.skip(1) // hashes

	room.CreatedAt = Time(f.next())
	f.skip(2) // count, connected
	room.Placement, room.Players, room.Held, room.Free = api.Placement(f.next()), f.number(), f.number(), f.number()
	room.Over = max(0, room.Players-room.Capacity)
	room.Heartbeat = api.HeartbeatFresh
	if f.next() != "" {
		room.Heartbeat = api.HeartbeatStale
	}
	room.RosterMismatch = f.next() != ""
	f.skip(1) // empty_at
	due = f.next()

	room.StudioState, room.Connect = f.next(), f.connect()
	if room.Placement == api.PlacementDraining {
		room.Drain = &api.Drain{Cause: api.DrainServer}
	}
	if state != "" {
		applyState(state, room, now)
	}
	return due, f
}

// applyState reads state.drain of lua/rooms/lib/timers.lua, and state.hosted.
func applyState(text string, room *api.Room, now int64) {
	var state struct {
		Drain *struct {
			Cause api.DrainCause `json:"cause"`
			At    string         `json:"at"`
		} `json:"drain"`
		Hosted *hostedState `json:"hosted"`
	}
	_ = json.Unmarshal([]byte(text), &state) // a script wrote them
	if state.Drain != nil && (room.Placement == api.PlacementDraining || room.Placement == api.PlacementSelfClosed) {
		room.Drain = &api.Drain{Cause: state.Drain.Cause, ClosesInMS: Until(state.Drain.At, now)}
	}
	if state.Hosted != nil {
		state.Hosted.apply(room)
	}
}

// Until returns the ms from now to a deadline, or nil when that is "".
func Until(deadline string, now int64) *int64 {
	if deadline == "" {
		return nil
	}
	return new(max(0, Time(deadline).UnixMilli()-now))
}

// Removed stands in place of a seat for a player who was removed from a room.
const Removed api.Seat = "removed"

// Seats yields each player and their seat from what roster.describe in lua/rooms/lib/roster.lua wrote.
func Seats(text string) iter.Seq2[string, api.Seat] {
	return func(yield func(string, api.Seat) bool) {
		for f := fields(text); f != ""; {
			if !yield(f.next(), api.Seat(f.next())) {
				return
			}
		}
	}
}

// FleetDrain reads a filter of lua/rooms/lib/drains.lua with its deadline.
func FleetDrain(filter, deadline string, now int64) api.FleetDrain {
	f := fields(filter)
	return api.FleetDrain{Instance: f.next(), Region: f.next(), Version: f.number(), ClosesInMS: Until(deadline, now)}
}
