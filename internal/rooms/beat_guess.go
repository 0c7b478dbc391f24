package rooms

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/report"
)

// The recent guesses become the old ones, and those are dropped, after this time or at this size.
const (
	guessesFor   = 30 * time.Second
	guessesBytes = 32 << 20
	guessBytes   = 64 // beside its list
)

// guesses remembers the lists of the groups that this front end took last. A server mostly keeps its connection,
// so its next beat can go to beat.lua at once with the reports that differ. That script checks the list,
// and a wrong guess costs only the call that a right one saves.
type guesses struct {
	mu          sync.Mutex
	recent, old map[uint64]string
	since       time.Time
	bytes       int
}

var guessSeed = maphash.MakeSeed()

func guessKey(fleet Fleet, group *report.Group) uint64 {
	return maphash.Comparable(guessSeed, [...]string{fleet.Env, fleet.Name, group.ID})
}

// isWorthGuessing leaves out a beat of one room, which seldom changes, and one of several groups, which share a call anyway.
func isWorthGuessing(groups []report.Group) bool { return len(groups) == 1 && groups[0].Len() > 1 }

// changedFrom returns the list that a group had, if that is known and is not the one that it has now.
func (g *guesses) changedFrom(key uint64, group *report.Group) (list string, changed bool) {
	g.mu.Lock()
	list, known := g.recent[key]
	if !known {
		list = g.old[key]
	}
	g.mu.Unlock()
	return list, list != "" && list != record.GroupList(group.Update)
}

// remember notes the list that Redis has for a group, or "" when that is not known.
func (g *guesses) remember(key uint64, list string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.since) > guessesFor || g.bytes > guessesBytes {
		g.recent, g.old, g.since, g.bytes = map[uint64]string{}, g.recent, time.Now(), 0
	}
	before, known := g.recent[key]
	if !known {
		g.bytes += guessBytes
		delete(g.old, key)
	}
	g.recent[key], g.bytes = list, g.bytes+len(list)-len(before)
}
