//go:build unix

package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/registry"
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

func beatMeasures() []measure {
	var measures []measure
	for _, b := range []beating{
		{name: "1 room a request", size: 1, period: 10, yardstick: "ceiling", least: 0.6},
		{name: "20 rooms a request", size: 20, period: 10, yardstick: "baseline", least: 6},
		{name: "1 room a request, with seq", size: 1, period: 10, seq: true, yardstick: "ceiling"},
		{name: "20 rooms a request, with seq", size: 20, period: 10, seq: true, yardstick: "baseline"},
		{name: "1 room a request, every report changed", size: 1, period: 1, yardstick: "baseline", least: 1},
		{name: "20 rooms a request, every report changed", size: 20, period: 1, yardstick: "baseline", least: 1},
		{name: "20 rooms a request, each change alters the free seats", size: 20, period: 10, guest: true, yardstick: "baseline"},
	} {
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

// prepare empties Redis, and fills the fleet in these yardsticks and then in the front end.
func (b beating) prepare(r *rig, yardsticks ...string) (*beatLoad, error) {
	f := fleet{rooms: r.rooms, size: b.size, capacity: 8, seq: b.seq, guest: b.guest}
	file, fileErr := f.writeFile(r.dir)
	key, err := r.reset(api.RoleServer)
	for _, yardstick := range yardsticks {
		err = cmp.Or(err, r.fill(f, yardstick, key))
	}
	// The front end may get the load for half of the time, so its windows are twice the default.
	windows := api.FleetUpdate{StaleAfterMS: new(int64(30_000)), RemoveAfterMS: new(int64(60_000))}
	err = cmp.Or(fileErr, err, r.admin("PATCH", f.path(), windows, nil), r.fill(f, r.front, key))
	return &beatLoad{b, r, f, file, key, time.Now(), map[string]int{}}, err
}

// run returns the rooms that a server took each second.
func (b *beatLoad) run(address string) (float64, error) {
	l, err := b.rig.wrk("beats.lua", address, b.fleet.path()+"/heartbeat", b.key, b.file, b.size, b.period, b.seq, b.guest, b.sent[address])
	if b.sent[address] += l.sent; l.refused > 0 {
		return 0, fmt.Errorf("%d beats were refused", l.refused)
	}
	return l.rate() * float64(b.size), err
}

func (b *beatLoad) checkRooms() error { return b.check(b.rig, b.fleet, b.sent[b.rig.front], b.began) }

func (b beating) measure(r *rig) ([]row, error) {
	yardstick, filled := r.ceiling, []string{}
	if b.yardstick == "baseline" {
		yardstick, filled = r.baseline, []string{r.baseline}
	}
	load, err := b.prepare(r, filled...)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := r.inTurn(func() (float64, error) { return load.run(r.front) }, r.frozen(func() (float64, error) { return load.run(yardstick) }))
	if err != nil {
		return nil, err
	}
	return []row{rateRow(b.name, b.yardstick, ours, theirs, b.least)}, load.checkRooms()
}

// lastChange returns the round in which a room's report last changed, after so
// many requests, and whether the room was beaten at all.
func (b beating) lastChange(f fleet, room, requests int) (round int, beaten bool) {
	servers := f.rooms / f.size
	rounds := (max(0, requests) + servers - 1 - room/f.size) / servers
	return max(0, rounds-(rounds+room)%b.period), rounds > 0
}

// check compares every room with what was last sent for it. A request that was
// under way when wrk stopped may or may not have been taken.
func (b beating) check(r *rig, f fleet, sent int, began time.Time) error {
	rooms, err := registry.Open(r.ctx, registry.Options{RedisURL: r.redis.URL()})
	if err != nil {
		return err
	}
	defer rooms.Close()
	arena, found := registry.Fleet{Env: "bench", Name: "arena"}, 0
	for got, err := range rooms.Rooms(r.ctx, arena) {
		if err != nil {
			return err
		}
		found++
		room, _ := strconv.Atoi(strings.TrimPrefix(got.Name, "match-"))
		newest, _ := b.lastChange(f, room, sent)
		oldest, beaten := b.lastChange(f, room, sent-4*connections)
		if got.Instance != f.instance(room) || got.Region != f.region(room) || got.Players < 4 || got.Capacity != f.capacity ||
			got.Connect != connect(room) || !reflect.DeepEqual(got.Attributes, attributes(room)) ||
			beaten && got.BeatAgeMS > time.Since(began).Milliseconds() {
			return fmt.Errorf("a room is not as it was sent: %+v", got)
		}
		// Reading a roster takes a call of its own. 7 shares no factor with the load's periods.
		if room%7 == 0 {
			if err := b.checkRoster(r, rooms, arena, room, oldest, newest); err != nil {
				return err
			}
		}
	}
	if found != f.rooms {
		return fmt.Errorf("the registry holds %d rooms of %d", found, f.rooms)
	}
	return nil
}

func (b beating) checkRoster(r *rig, rooms *registry.Registry, arena registry.Fleet, room, oldest, newest int) error {
	got, err := rooms.Room(r.ctx, arena, roomName(room))
	if err != nil {
		return err
	}
	var roster, want []string
	for _, entry := range got.Roster {
		roster = append(roster, entry.Player)
	}
	for round := oldest; round <= newest; round++ {
		want = players(room, round)
		if b.guest && (round+b.period-1)/b.period%2 == 1 {
			want = append(want, fmt.Sprintf("guest-%06d", room))
		}
		if slices.Equal(roster, want) && got.Players == len(want) {
			return nil
		}
	}
	return fmt.Errorf("room %s holds %v, and was last sent %v", got.Name, roster, want)
}
