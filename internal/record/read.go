package record

import (
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// fields reads text in which every field is followed by its separator.
type fields string

func (f *fields) next() string {
	value, rest, _ := strings.Cut(string(*f), field)
	*f = fields(rest)
	return value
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

// Time reads a time as the scripts write it.
func Time(ms string) api.Time {
	n, _ := strconv.ParseInt(ms, 10, 64)
	return api.Time{Time: time.UnixMilli(n).UTC()}
}

// Room reads what rooms.present in lua/lib/rooms.lua wrote at the time now, in ms.
func Room(fleet, text string, now int64) api.Room {
	head, _, _ := strings.Cut(text, part)
	f := fields(head)
	room := api.Room{Fleet: fleet, Hosting: api.HostingExternal, Status: api.StatusActive, TakesCommands: true}
	room.Name, room.InstanceRooms = f.next(), f.number()
	room.ID = fleet + "/" + room.Name
	const timeSize = 13
	room.BeatAgeMS = max(0, now-Time(f.next()[:timeSize]).UnixMilli())

	f = f[DigestSize:]
	room.Instance, room.Session, room.Region, room.Capacity = f.next(), f.next(), f.next(), f.number()
	f.skip(1) // phase
	room.Private = f.next() != ""
	f.skip(1) // terms

	room.CreatedAt = Time(f.next())
	f.skip(2) // count, connected
	room.Placement, room.Players, room.Held, room.Free = api.Placement(f.next()), f.number(), f.number(), f.number()
	room.Over = max(0, room.Players-room.Capacity)
	room.Heartbeat = api.HeartbeatFresh
	if f.next() != "" {
		room.Heartbeat = api.HeartbeatStale
	}
	room.RosterMismatch = f.next() != ""
	f.skip(2) // empty_at, due

	room.StudioState = f.next()
	room.Connect = api.Connect{Host: unescape(f.next()), Port: f.number(), Transport: unescape(f.next()), String: unescape(f.next())}
	room.Attributes = map[string]string{}
	for f != "" {
		key := unescape(f.next())
		room.Attributes[key] = unescape(f.next())
	}
	if room.Placement == api.PlacementDraining {
		room.Drain = &api.Drain{Cause: api.DrainServer}
	}
	return room
}

// RosterEntries reads what roster.describe in lua/lib/roster.lua wrote.
func RosterEntries(text string) []api.RosterEntry {
	entries := []api.RosterEntry{}
	for f := fields(text); f != ""; {
		entries = append(entries, api.RosterEntry{Player: f.next(), Seat: api.Seat(f.next())})
	}
	return entries
}
