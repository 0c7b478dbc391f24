// Package farm writes the beats of very many simulated servers.
//
// It keeps nothing for a room. A report follows from the seed, the room's number and the beat's,
// so a million rooms take no memory, and what any beat said can be worked out again.
package farm

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

var (
	regions = [...]string{"eu-west", "eu-north", "us-east", "us-west"}
	modes   = [...]string{"ctf", "duel", "koth"}
	maps    = [...]string{"harbor", "canyon", "foundry", "glacier", "temple"}
)

const roomPrefix = "match-"

// Farm numbers its rooms and servers from 0, and each server's beats from 1. A beat's number is its seq, and beat 0 has none.
type Farm struct {
	Rooms, RoomsPerServer, Fleets, Players, Capacity int
	// Changed is the share of reports in which the last player is replaced.
	Changed float64
	// MatchBeats is how many beats a match lasts, before the next takes its place under a new name. 0 is for ever.
	MatchBeats int
	// PlayerDigits is the least width of a player's number in a room.
	PlayerDigits int
	Seed         uint64
}

// RoomsOf counts the rooms of the first servers, which is also the number of the next server's first room.
func (f *Farm) RoomsOf(servers int) int { return min(servers*f.RoomsPerServer, f.Rooms) }

// Server returns the server of a room.
func (f *Farm) Server(room int) int { return room / f.RoomsPerServer }

// Fleet returns the fleet of a server.
func (f *Farm) Fleet(server int) int { return server % f.Fleets }

// Region returns the region of a server.
func (f *Farm) Region(server int) string { return regions[server/f.Fleets%len(regions)] }

// Instance returns the name of a server.
func (f *Farm) Instance(server int) string { return string(appendPadded([]byte("pod-"), server, 6)) }

// draw gives each room, and each match of it, random bits of its own.
func (f *Farm) draw(room, match int) uint64 {
	x := (f.Seed+1)*0x9e3779b97f4a7c15 ^ uint64(room)<<32 ^ uint64(match)
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

// Match says which of a room's matches is on at a beat.
func (f *Farm) Match(room, beat int) int {
	if f.MatchBeats == 0 {
		return 0
	}
	return (beat - 1 + int(f.draw(room, 0)%uint64(f.MatchBeats))) / f.MatchBeats
}

// Name returns the name of a room during a match.
func Name(room, match int) string { return string(appendName(nil, room, match)) }

func appendName(b []byte, room, match int) []byte {
	b = appendPadded(append(b, roomPrefix...), room, 6)
	if match > 0 {
		b = appendPadded(append(b, '-'), match, 1)
	}
	return b
}

// Parse is the reverse of [Name], for the farm's own rooms.
func (f *Farm) Parse(name string) (room, match int, ok bool) {
	numbers, ok := strings.CutPrefix(name, roomPrefix)
	first, second, later := strings.Cut(numbers, "-")
	room, err := strconv.Atoi(first)
	if err == nil && later {
		match, err = strconv.Atoi(second)
	}
	return room, match, ok && err == nil && room < f.Rooms
}

// AppendBeat writes a server's beat. It also ends the matches that were on at the beat which usher last took, if they are over.
func (f *Farm) AppendBeat(b []byte, server, beat, taken int) []byte {
	b = appendPadded(append(b, `{"instance":"pod-`...), server, 6)
	b = append(append(b, `","region":"`...), f.Region(server)...)
	if b = append(b, '"'); beat > 0 {
		b = appendPadded(append(b, `,"seq":`...), beat, 1)
	}
	b = append(b, `,"rooms":[`...)
	first, end := f.RoomsOf(server), f.RoomsOf(server+1)
	for room := first; room < end; room++ {
		b = append(f.appendReport(b, room, beat), ',')
	}
	// The ends come last, so that usher never holds fewer rooms than the farm has.
	for room := first; room < end && f.MatchBeats > 0 && taken > 0; room++ {
		if old := f.Match(room, taken); old < f.Match(room, beat) {
			b = append(f.appendIdentity(b, room, old), `,"phase":"ended"},`...)
		}
	}
	return append(b[:len(b)-1], "]}"...)
}

func (f *Farm) appendIdentity(b []byte, room, match int) []byte {
	b = appendName(append(b, `{"name":"`...), room, match)
	b = append(b, `","session":"00000000"`...)
	for session, bits, i := b[len(b)-9:], f.draw(room, match), 0; i < 8; i, bits = i+1, bits>>4 {
		session[i] = "0123456789abcdef"[bits&15]
	}
	return b
}

func (f *Farm) appendReport(b []byte, room, beat int) []byte {
	b = f.appendIdentity(b, room, f.Match(room, beat))
	b = appendPadded(append(b, `,"capacity":`...), f.Capacity, 1)
	b = append(b, `,"players":[`...)
	if f.Players > 0 {
		start := len(b)
		b = append(appendPadded(append(b, `"user-`...), room, 6), '-')
		prefix := b[start:]
		for player := 1; player < f.Players; player++ {
			b = append(append(appendPadded(b, player, max(1, f.PlayerDigits)), '"', ','), prefix...)
		}
		// In 32-bit fixed point: each beat adds Changed, and each room starts at a fraction of its own.
		changes := (uint64(beat)*uint64(f.Changed*(1<<32)) + f.draw(room, 0)>>32) >> 32
		b = append(appendPadded(append(b, 'r'), int(changes), 4), '"')
	}
	b = append(append(b, `],"attributes":{"mode":"`...), modes[room%len(modes)]...)
	b = append(append(b, `","map":"`...), maps[room%len(maps)]...)
	b = appendPadded(append(b, `"},"connect":{"host":"203.0.113.`...), room%250, 1)
	b = appendPadded(append(b, `","port":`...), 7000+room%1000, 1)
	return append(b, `,"transport":"udp"}}`...)
}

// Report returns what a beat said of a room.
func (f *Farm) Report(room, beat int) (report api.Report) {
	_ = json.Unmarshal(f.appendReport(nil, room, beat), &report) // it was written just now
	return report
}

// AppendReservation asks for a seat for one player, in the region and mode of a room.
func (f *Farm) AppendReservation(b []byte, player, like int) []byte {
	b = appendPadded(append(b, `{"players":["guest-`...), player, 1)
	b = append(append(b, `"],"regions":["`...), f.Region(f.Server(like))...)
	b = append(append(b, `"],"attributes":{"mode":"`...), modes[like%len(modes)]...)
	return append(b, `"}}`...)
}

// Alike reports whether a reservation that was made like one room may be given another.
func (f *Farm) Alike(a, b int) bool {
	s, t := f.Server(a), f.Server(b)
	return f.Fleet(s) == f.Fleet(t) && f.Region(s) == f.Region(t) && a%len(modes) == b%len(modes)
}

func appendPadded(b []byte, n, width int) []byte {
	var digits [20]byte
	i := len(digits)
	for rest := uint(n); rest > 0 || len(digits)-i < width; rest /= 10 {
		i--
		digits[i] = '0' + byte(rest%10)
	}
	return append(b, digits[i:]...)
}
