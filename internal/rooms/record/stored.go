package record

import (
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// timeSize is as in lua/rooms/lib/last_seen.lua.
const timeSize = 13

// Stored is a room's record as Redis holds it.
type Stored struct{ Name, Text string }

// LastSeenField returns the field of the room's last-seen value, as beat_group.field in lua/rooms/lib/beat_group.lua does.
func (s Stored) LastSeenField() string {
	if id := s.Text[:GroupIDSize]; id != noGroup {
		return id
	}
	return "." + s.Name
}

// BeatTime returns the room's last beat, given what its field has; or 0 if the room has left that since.
func (s Stored) BeatTime(lastSeen string) int64 {
	if s.Text[:GroupIDSize] != noGroup && !strings.Contains(lastSeen, item+s.Name+field) {
		return 0
	}
	return beatTime(lastSeen)
}

// Instance returns the instance that holds the room.
func (s Stored) Instance() string {
	f := fields(s.Text[GroupIDSize:])
	return f.next()
}

// InstanceRooms reads the number in a field of lua/rooms/lib/instances.lua. For "" it is 0.
func InstanceRooms(stored string) int {
	digits, _, _ := strings.Cut(stored, " ")
	count, _ := strconv.Atoi(digits)
	return count
}

// beatTime returns the time in a last-seen value, in ms, or 0 for "".
func beatTime(lastSeen string) int64 {
	ms, _ := strconv.ParseInt(lastSeen[:min(timeSize, len(lastSeen))], 10, 64)
	return ms
}

// Reader reads many records of a fleet. Rooms with the same attributes get the same map.
type Reader struct {
	fleet      string
	attributes map[fields]map[string]string
}

// NewReader returns a reader for one pass over a fleet.
func NewReader(fleet string) *Reader {
	return &Reader{fleet, map[fields]map[string]string{}}
}

// Room reads a record whose last beat is fresh at the time now, in ms. Unless it
// is settled, a deadline may have changed the room, and only a script can tell how.
func (r *Reader) Room(stored Stored, instanceRooms int, beat, now int64) (room api.Room, settled bool) {
	summary, state := splitRecord(stored.Text)
	// One copy holds all of the room's text, and lets go of its roster.
	text := r.fleet + "/" + stored.Name + summary
	id := text[:len(text)-len(summary)]
	room = api.Room{ID: id, Fleet: r.fleet, Name: id[len(r.fleet)+1:], InstanceRooms: instanceRooms, BeatAgeMS: max(0, now-beat)}
	due, pairs := readSummary(fields(text[len(id):]), state, &room, now)
	if room.Attributes = r.attributes[pairs]; room.Attributes == nil {
		room.Attributes = pairs.attributes()
		r.attributes[pairs] = room.Attributes
	}
	return room, room.Heartbeat == api.HeartbeatFresh && (due == "" || Time(due).UnixMilli() > now)
}

// splitRecord returns a record's profile, counts and details together, and its state.
func splitRecord(text string) (summary, state string) {
	summary, rest, _ := strings.Cut(text[GroupIDSize:], part)
	state, _, _ = strings.Cut(rest, part)
	return summary, state
}
