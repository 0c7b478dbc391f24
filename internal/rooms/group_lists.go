package rooms

import (
	"hash/maphash"
	"sync"
	"time"
)

// The recent lists become the old ones, and those are dropped, after this time or at this size.
const (
	listsFor   = 30 * time.Second
	listsBytes = 32 << 20
	entryBytes = 64 // beside its list
)

// groupLists remembers the list that Redis had for each group after its last beat through this front end, so
// that the next beat brings the reports which differ. The script checks that, and a wrong list costs one more call.
type groupLists struct {
	mu          sync.Mutex
	recent, old map[uint64]string
	since       time.Time
	bytes       int
}

var listSeed = maphash.MakeSeed()

func listKey(fleet Fleet, id string) uint64 {
	return maphash.Comparable(listSeed, [...]string{fleet.Env, fleet.Name, id})
}

// get also reports whether the list is a recent one.
func (g *groupLists) get(key uint64) (list string, known, recent bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if list, recent = g.recent[key]; recent {
		return list, true, true
	}
	list, known = g.old[key]
	return list, known, false
}

func (g *groupLists) put(key uint64, list string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.since) > listsFor || g.bytes > listsBytes {
		g.recent, g.old, g.since, g.bytes = map[uint64]string{}, g.recent, time.Now(), 0
	}
	before, known := g.recent[key]
	if !known {
		g.bytes += entryBytes
		delete(g.old, key)
	}
	g.recent[key], g.bytes = list, g.bytes+len(list)-len(before)
}
