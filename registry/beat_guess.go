package registry

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/usher-rooms/usher/internal/record"
	"github.com/usher-rooms/usher/internal/report"
	"github.com/usher-rooms/usher/internal/store"
)

// guesses remembers the lists of the rolls that this front end took last. A server mostly keeps its connection,
// so its next beat can go to beat.lua at once with the reports that differ. That script checks the list,
// and a wrong guess costs only the call that a right one saves.
type guesses struct {
	slots [1 << 15]atomic.Pointer[guess]
}

type guess struct {
	key  uint64
	list string
}

var guessSeed = maphash.MakeSeed()

func (g *guesses) slot(fleet store.Fleet, roll *report.Roll) (*atomic.Pointer[guess], uint64) {
	key := maphash.String(guessSeed, roll.ID) ^ maphash.String(guessSeed, fleet.Env) + maphash.String(guessSeed, fleet.Name)
	return &g.slots[key%uint64(len(g.slots))], key
}

// isWorthGuessing leaves out a beat of one room, which seldom changes, and one of several rolls, which share a call anyway.
func isWorthGuessing(rolls []report.Roll) bool { return len(rolls) == 1 && rolls[0].Len() > 1 }

// changedFrom returns the list that a roll had, if that is known and is not the one that it has now.
func (g *guesses) changedFrom(fleet store.Fleet, roll *report.Roll) (list string, changed bool) {
	slot, key := g.slot(fleet, roll)
	if last := slot.Load(); last != nil && last.key == key && last.list != record.RollList(roll.Call) {
		return last.list, true
	}
	return "", false
}

// remember notes a roll that was taken. Unless it was taken whole, Redis has another list.
func (g *guesses) remember(fleet store.Fleet, roll *report.Roll, whole bool) {
	if slot, key := g.slot(fleet, roll); whole {
		slot.Store(&guess{key, record.RollList(roll.Call)})
	} else {
		slot.Store(nil)
	}
}
