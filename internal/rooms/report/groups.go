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
	// roomsInGroup is about the most that share a group, since a script reads a whole group for any one of them.
	roomsInGroup = 32
	// largeReport is the size past which a report has a group to itself, so that a group fits one script call.
	largeReport = 1024
)

// Group is reports of a beat whose rooms share one clock in Redis (lua/rooms/lib/beat_group.lua). Which rooms those
// are depends on their names and not on their order, and the id on the lowest hash among the names.
// So a room that comes or goes seldom moves the others to another group.
type Group struct {
	// ID is "" for one report that can be in no group: it has no good name, or its order counts.
	ID string
	// Update is the beat's seq and the group's list.
	Update string

	members  []member
	from, to int
}

// member is a report's place in its group's list.
type member struct {
	hash           uint64
	position       int32
	from, to       int32
	loose, decoded bool
}

// Groups returns the beat's groups, and those that have no id.
func (b *Beat) Groups() (groups, loose []Group) { return b.groups, b.loose }

// Len returns the number of reports in a group.
func (r *Group) Len() int { return len(r.members) }

func (b *Beat) formGroups() {
	instance := xxh3.HashString(b.instance)
	b.sortMembers(instance)
	// With the key in it, no short cut can take another key's report for a room's own.
	seed := xxh3.HashStringSeed(b.KeyID, xxh3.HashStringSeed(b.region, instance))
	// A new unknown field in the envelope makes the beat a changed one, which is warned of it.
	for _, field := range b.unknown {
		seed = xxh3.HashSeed(field.key.Raw(), seed)
	}

	b.groups, b.loose, b.text = b.groups[:0], b.loose[:0], b.text[:0]
	shared := b.members
	for i := len(shared) - 1; i >= 0; i-- {
		if m := shared[i]; m.loose || len(b.reports[m.position].Raw()) > largeReport {
			copy(shared[i:], shared[i+1:])
			shared[len(shared)-1] = m
			b.addGroup(shared[len(shared)-1:], seed)
			shared = shared[:len(shared)-1]
		}
	}
	slices.SortFunc(b.loose, func(x, y Group) int { return cmp.Compare(x.members[0].position, y.members[0].position) })
	// The first bits of a name's hash say which group it is in.
	shift := 64 - bits.Len(uint(max(0, len(shared)-1)/roomsInGroup))
	for len(shared) > 0 {
		n := 1
		for n < len(shared) && shared[n].hash>>shift == shared[0].hash>>shift {
			n++
		}
		b.addGroup(shared[:n], seed)
		shared = shared[n:]
	}

	text := string(b.text)
	for i := range b.groups {
		r := &b.groups[i]
		r.ID, r.Update = text[r.from:][:record.GroupIDSize], text[r.from+record.GroupIDSize:r.to]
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

func (b *Beat) addGroup(members []member, seed uint64) {
	if members[0].loose {
		b.loose = append(b.loose, Group{Update: b.seq, members: members})
		return
	}
	from := len(b.text)
	b.text = record.AppendGroupID(b.text, b.names[members[0].position], seed)
	start := len(b.text)
	b.text = append(b.text, b.seq...)
	for i := range members {
		m := &members[i]
		m.from = int32(len(b.text) - start)
		b.text = record.AppendGroupEntry(b.text, b.names[m.position], b.reports[m.position].Raw(), seed)
		m.to = int32(len(b.text) - start)
	}
	b.groups = append(b.groups, Group{members: members, from: from, to: len(b.text)})
}

// Change is what lua/rooms/beat.lua takes for one group.
type Change struct {
	Group *Group
	// Update is the group's, less the reports that were refused.
	Update string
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

// Change decodes the reports of a group that are not in the list seen. It leaves out those that are
// refused, and adds them to [Beat.Refusals].
func (b *Beat) Change(group *Group, seen string) Change {
	var space [roomsInGroup]*member
	changed, rest := space[:0], seen
	for i := range group.members {
		m := &group.members[i]
		entry := group.Update[m.from:m.to]
		// Both lists are in one order.
		if at := strings.Index(rest, entry); at >= 0 && entry != "" {
			rest = rest[at+len(entry):]
		} else {
			changed = append(changed, m)
		}
	}
	slices.SortFunc(changed, func(x, y *member) int { return cmp.Compare(x.position, y.position) })

	change := Change{Group: group, Update: group.Update, Seen: seen, Reports: make([]Report, 0, len(changed))}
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
			change.Update = strings.Replace(change.Update, group.Update[m.from:m.to], "", 1)
		}
	}
	return change
}

// IsEmpty reports whether every report was refused.
func (c *Change) IsEmpty() bool { return len(c.Reports) == 0 && record.GroupList(c.Update) == "" }

// Refusals returns the reports that [Beat.Change] has refused.
func (b *Beat) Refusals() []Refusal { return b.refusals }

// Decoded returns how many reports [Beat.Change] has decoded and not refused.
func (b *Beat) Decoded() int { return b.decoded }
