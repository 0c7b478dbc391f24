package record

import (
	"encoding/base64"
	"encoding/binary"
	"strconv"

	"github.com/goccy/go-json"
	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/registry/api"
)

// Profile is the part of a report that the scripts read.
type Profile struct {
	Instance, Session, Region string
	Capacity                  int
	Phase                     api.Phase
	Private                   bool
	Hashes                    string
	// KeyID is that of the API key which sent the report, or "".
	KeyID string
}

func (p *Profile) String() string {
	var space [16]byte
	owner := space[:0]
	if p.KeyID != "" {
		owner = appendOwner(append(owner, item...), p.KeyID)
	}
	return p.Instance + field + p.Session + field + p.Region + field + strconv.Itoa(p.Capacity) + field +
		string(p.Phase) + field + flag(p.Private) + field + p.Hashes + string(owner) + field
}

// Owner returns what a room's record has of the key that made it, or "" for none.
func Owner(keyID string) string {
	if keyID == "" {
		return ""
	}
	return string(appendOwner(nil, keyID))
}

func appendOwner(out []byte, keyID string) []byte {
	var digest [8]byte
	binary.LittleEndian.PutUint64(digest[:], xxh3.HashString(keyID))
	return base64.RawURLEncoding.AppendEncode(out, digest[:6])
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

	f.details(room)
	if room.Placement == api.PlacementDraining {
		room.Drain = &api.Drain{Cause: api.DrainServer}
	}
	if state != "" {
		applyState(state, room, now)
	}
	return due, f
}

// applyState reads state.drain of lua/rooms/lib/timers.lua, state.hosted and state.teams.
func applyState(text string, room *api.Room, now int64) {
	var state struct {
		Drain *struct {
			Cause api.DrainCause `json:"cause"`
			At    string         `json:"at"`
		} `json:"drain"`
		Hosted *hostedState  `json:"hosted"`
		Teams  []countedTeam `json:"teams"`
	}
	_ = json.Unmarshal([]byte(text), &state) // a script wrote them
	room.Teams = seatsOf(state.Teams)
	if state.Drain != nil && (room.Placement == api.PlacementDraining || room.Placement == api.PlacementSelfClosed) {
		room.Drain = &api.Drain{Cause: state.Drain.Cause, ClosesInMS: Until(state.Drain.At, now)}
	}
	if state.Hosted != nil {
		state.Hosted.apply(room)
	}
}

// FleetDrain reads a filter of lua/rooms/lib/drains.lua with its deadline.
func FleetDrain(filter, deadline string, now int64) api.FleetDrain {
	f := fields(filter)
	return api.FleetDrain{Instance: f.next(), Region: f.next(), Version: f.number(), ClosesInMS: Until(deadline, now)}
}
