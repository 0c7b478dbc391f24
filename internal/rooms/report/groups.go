package report

import (
	"cmp"
	"math/bits"
	"slices"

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
	// List has each room's name and digest.
	List string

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

// Groups returns the beat's groups, in the order in which they must be taken.
func (b *Beat) Groups() []Group { return b.groups }

func (b *Beat) formGroups() {
	instance := xxh3.HashString(b.instance)
	b.sortMembers(instance)
	// With the key in it, another key's report is never taken for a room's own.
	seed := xxh3.HashStringSeed(b.KeyID, xxh3.HashStringSeed(b.region, instance))
	// A new unknown field in the envelope makes the beat a changed one, which is warned of it.
	for _, field := range b.unknown {
		seed = xxh3.HashSeed(field.key.Raw(), seed)
	}

	b.groups, b.text = b.groups[:0], b.text[:0]
	shared := b.members
	for i := len(shared) - 1; i >= 0; i-- {
		if m := shared[i]; m.loose || len(b.reports[m.position].Raw()) > largeReport {
			copy(shared[i:], shared[i+1:])
			shared[len(shared)-1] = m
			b.addGroup(shared[len(shared)-1:], seed)
			shared = shared[:len(shared)-1]
		}
	}
	slices.SortFunc(b.groups, func(x, y Group) int { return cmp.Compare(x.members[0].position, y.members[0].position) })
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
		if g := &b.groups[i]; g.to > 0 {
			g.ID, g.List = text[g.from:][:record.GroupIDSize], text[g.from+record.GroupIDSize:g.to]
		}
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
		b.groups = append(b.groups, Group{members: members})
		return
	}
	from := len(b.text)
	b.text = record.AppendGroupID(b.text, b.names[members[0].position], seed)
	start := len(b.text)
	for i := range members {
		m := &members[i]
		m.from = int32(len(b.text) - start)
		b.text = record.AppendGroupEntry(b.text, b.names[m.position], b.reports[m.position].Raw(), seed)
		m.to = int32(len(b.text) - start)
	}
	b.groups = append(b.groups, Group{members: members, from: from, to: len(b.text)})
}
