package report

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

const (
	// roomsOnRoll is about the most that share a roll, since a script reads a whole roll for any one of them.
	roomsOnRoll = 32
	// largeReport is the size past which a report has a roll to itself, so that a roll fits one script call.
	largeReport = 1024
)

// Roll is reports of a beat whose rooms share one clock in Redis (lua/rooms/lib/roll.lua). Which rooms those
// are depends on their names and not on their order, and the id on the lowest hash among the names.
// So a room that comes or goes seldom moves the others to another roll.
type Roll struct {
	// ID is "" for one report that can be on no roll: it has no good name, or its order counts.
	ID string
	// Call is the beat's seq and the roll's list.
	Call string

	members  []member
	from, to int
}

// member is a report's place in its roll's list.
type member struct {
	hash           uint64
	position       int32
	from, to       int32
	loose, decoded bool
}

// Rolls returns the beat's rolls, and those that have no id.
func (b *Beat) Rolls() (rolls, loose []Roll) { return b.rolls, b.loose }

// Len returns the number of reports on a roll.
func (r *Roll) Len() int { return len(r.members) }

func (b *Beat) formRolls() {
	instance := xxh3.HashString(b.instance)
	b.sortMembers(instance)
	// With the key in it, no short cut can take another key's report for a room's own.
	seed := xxh3.HashStringSeed(b.KeyID, xxh3.HashStringSeed(b.region, instance))
	// A new unknown field in the envelope makes the beat a changed one, which is warned of it.
	for _, field := range b.unknown {
		seed = xxh3.HashSeed(field.key.Raw(), seed)
	}

	b.rolls, b.loose, b.text = b.rolls[:0], b.loose[:0], b.text[:0]
	shared := b.members
	for i := len(shared) - 1; i >= 0; i-- {
		if m := shared[i]; m.loose || len(b.reports[m.position].Raw()) > largeReport {
			copy(shared[i:], shared[i+1:])
			shared[len(shared)-1] = m
			b.addRoll(shared[len(shared)-1:], seed)
			shared = shared[:len(shared)-1]
		}
	}
	slices.SortFunc(b.loose, func(x, y Roll) int { return cmp.Compare(x.members[0].position, y.members[0].position) })
	// The first bits of a name's hash say which roll it is on.
	shift := 64 - bits.Len(uint(max(0, len(shared)-1)/roomsOnRoll))
	for len(shared) > 0 {
		n := 1
		for n < len(shared) && shared[n].hash>>shift == shared[0].hash>>shift {
			n++
		}
		b.addRoll(shared[:n], seed)
		shared = shared[n:]
	}

	text := string(b.text)
	for i := range b.rolls {
		r := &b.rolls[i]
		r.ID, r.Call = text[r.from:][:record.RollIDSize], text[r.from+record.RollIDSize:r.to]
	}
}

// sortMembers orders the reports by the hash of their names, less empty slots, and marks those that are loose.
func (b *Beat) sortMembers(seed uint64) {
	// A key is a hash with a position in its low bits. Plain numbers sort several times as fast as members.
	const positions = 1<<12 - 1
	b.members, b.names, b.keys = b.members[:0], b.names[:0], b.keys[:0]
	for i, raw := range b.reports {
		name, _ := raw.Field("name").ID() // Decode reports a bad one
		if b.names = append(b.names, name); len(name) > 0 || !raw.IsEmptySlot() {
			b.keys = append(b.keys, xxh3.HashSeed(name, seed)&^positions|uint64(i))
		}
	}
	slices.Sort(b.keys)
	for _, key := range b.keys {
		size := len(b.names[key&positions])
		b.members = append(b.members, member{hash: key &^ positions, position: int32(key & positions), loose: size == 0 || size > limits.RoomName})
	}
	// Up to the last report that repeats a name, order counts, and only loose reports keep theirs.
	lastRepeat := int32(-1)
	for i := 1; i < len(b.members); i++ {
		if m, before := b.members[i], b.members[i-1]; m.hash == before.hash && !m.loose {
			lastRepeat = max(lastRepeat, m.position, before.position)
		}
	}
	for i := range b.members {
		b.members[i].loose = b.members[i].loose || b.members[i].position <= lastRepeat
	}
}

func (b *Beat) addRoll(members []member, seed uint64) {
	if members[0].loose {
		b.loose = append(b.loose, Roll{Call: b.seq, members: members})
		return
	}
	from := len(b.text)
	b.text = record.AppendRollID(b.text, b.names[members[0].position], seed)
	start := len(b.text)
	b.text = append(b.text, b.seq...)
	for i := range members {
		m := &members[i]
		m.from = int32(len(b.text) - start)
		b.text = record.AppendRollEntry(b.text, b.names[m.position], b.reports[m.position].Raw(), seed)
		m.to = int32(len(b.text) - start)
	}
	b.rolls = append(b.rolls, Roll{members: members, from: from, to: len(b.text)})
}

// Change is what lua/rooms/beat.lua takes for one roll.
type Change struct {
	Roll *Roll
	// Call is the roll's, less the reports that were refused.
	Call string
	// Seen is the list that Redis should have, or "".
	Seen    string
	Reports []Report
}

// Refusal is a report that could not be decoded.
type Refusal struct {
	Position int
	Name     string
	Err      error
}

// Change decodes the reports of a roll that are not in the list seen. It leaves out those that are
// refused, and adds them to [Beat.Refusals].
func (b *Beat) Change(roll *Roll, seen string) Change {
	var space [roomsOnRoll]*member
	changed, rest := space[:0], seen
	for i := range roll.members {
		m := &roll.members[i]
		entry := roll.Call[m.from:m.to]
		// Both lists are in one order.
		if at := strings.Index(rest, entry); at >= 0 && entry != "" {
			rest = rest[at+len(entry):]
		} else {
			changed = append(changed, m)
		}
	}
	slices.SortFunc(changed, func(x, y *member) int { return cmp.Compare(x.position, y.position) })

	change := Change{Roll: roll, Call: roll.Call, Seen: seen, Reports: make([]Report, 0, len(changed))}
	for _, m := range changed {
		unknown, unknownCount := b.unknown, b.unknownCount
		report, err := b.Decode(int(m.position))
		switch {
		case m.decoded:
			b.unknown, b.unknownCount = unknown, unknownCount
		case err != nil:
			b.refusals = append(b.refusals, Refusal{int(m.position), report.Name, err})
		default:
			b.decoded++
		}
		if m.decoded = true; err == nil {
			change.Reports = append(change.Reports, report)
		} else {
			change.Call = strings.Replace(change.Call, roll.Call[m.from:m.to], "", 1)
		}
	}
	return change
}

// IsEmpty reports whether every report was refused.
func (c *Change) IsEmpty() bool { return len(c.Reports) == 0 && record.RollList(c.Call) == "" }

// Refusals returns the reports that [Beat.Change] has refused.
func (b *Beat) Refusals() []Refusal { return b.refusals }

// Decoded returns how many reports [Beat.Change] has decoded and not refused.
func (b *Beat) Decoded() int { return b.decoded }
