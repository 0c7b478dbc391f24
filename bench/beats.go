//go:build unix

package main

import (
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// beating is a kind of beat load.
type beating struct {
	name string
	size int
	// period is in how many rounds a report changes once.
	period int
	seq    bool
	// guest has a fifth player come or go with each change, which moves the room in the free index.
	guest     bool
	yardstick string
	least     float64
}

const singleName, batchName = "1 room a request", "20 rooms a request"

func beatMeasures() []measure {
	return measuresOf(
		beating{name: singleName, size: 1, period: 10, yardstick: "ceiling", least: 0.7},
		beating{name: batchName, size: 20, period: 10, yardstick: "baseline", least: 12},
		beating{name: "1 room a request, with seq", size: 1, period: 10, seq: true, yardstick: "ceiling"},
		beating{name: "20 rooms a request, with seq", size: 20, period: 10, seq: true, yardstick: "baseline"},
	)
}

func changeMeasures() []measure {
	return measuresOf(
		beating{name: "1 room a request, every report changed", size: 1, period: 1, yardstick: "baseline", least: 1},
		beating{name: "20 rooms a request, every report changed", size: 20, period: 1, yardstick: "baseline", least: 3},
		beating{name: "20 rooms a request, each change alters the free seats", size: 20, period: 10, guest: true, yardstick: "baseline"},
	)
}

func measuresOf(loads ...beating) (measures []measure) {
	for _, b := range loads {
		measures = append(measures, measure{b.name, b.measure})
	}
	return measures
}

// beatLoad is a fleet that the front end has in full, and what wrk has sent each server since.
type beatLoad struct {
	beating
	rig       *rig
	fleet     fleet
	file, key string
	began     time.Time
	sent      map[string]int
}

// doubledWindows are for a front end that gets the load for half of the time.
var doubledWindows = api.FleetUpdate{StaleAfterMS: new(int64(30_000)), RemoveAfterMS: new(int64(60_000))}

// prepare empties Redis, and fills the fleet in these yardsticks and then in the front end.
func (b beating) prepare(r *rig, yardsticks ...string) *beatLoad {
	check(r.client.FlushAll(r.ctx).Err())
	return b.fill(r, fleet{rooms: r.rooms, size: b.size, capacity: 8, seq: b.seq, guest: b.guest}, doubledWindows, yardsticks)
}

// lasting fills a fleet whose rooms cannot go stale, for the usual beats. wrk gets no more
// connections than there are servers, since a server sends one beat at a time.
func (r *rig) lasting(f fleet, hold time.Duration, yardsticks ...string) *beatLoad {
	r.connections = min(connections, f.servers())
	return beating{size: f.size, period: 10}.fill(r, f, neverStale(hold), yardsticks)
}

func (b beating) fill(r *rig, f fleet, settings api.FleetUpdate, yardsticks []string) *beatLoad {
	file, key := f.writeFile(r.dir), r.newKey(api.RoleServer)
	for _, yardstick := range yardsticks {
		r.fill(f, yardstick, key)
	}
	r.prepare(f, settings, key)
	return &beatLoad{b, r, f, file, key, time.Now(), map[string]int{}}
}

func (b *beatLoad) at(address string) side { return func() float64 { return b.run(address) } }

// run returns the rooms that a server took each second.
func (b *beatLoad) run(address string) float64 {
	l := b.rig.wrk("beats.lua", address, b.fleet.path(), b.key, b.file, b.size, b.period, b.seq, b.guest, b.sent[address], b.fleet.split)
	if b.sent[address] += l.sent; l.refused > 0 {
		failf("%d beats were refused", l.refused)
	}
	return l.rate() * float64(b.size)
}

func (b beating) measure(r *rig) []row {
	yardstick, filled := r.ceiling, []string{}
	if b.yardstick == "baseline" {
		yardstick, filled = r.baseline, []string{r.baseline}
	}
	load := b.prepare(r, filled...)
	ours, theirs := r.compare(load.at(r.front), r.frozen(load.at(yardstick)))
	load.checkRooms()
	return []row{rateRow(b.name, b.yardstick, ours, theirs, b.least)}
}
