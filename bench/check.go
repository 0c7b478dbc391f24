//go:build unix

package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

// lastChange returns the round in which a room's report last changed, and whether the
// room was beaten at all, if the front end's last so many requests are left out.
func (b *beatLoad) lastChange(room, leftOut int) (round int, beaten bool) {
	servers := b.fleet.servers()
	rounds := (max(0, b.sent[b.rig.front]-leftOut) + servers - 1 - room/b.size) / servers
	return max(0, rounds-(rounds+room)%b.period), rounds > 0
}

// A request that was under way when wrk stopped may or may not have been taken.
const underWay = 4 * connections

// checkRooms compares every room with what was last sent for it.
func (b *beatLoad) checkRooms() {
	ctx := b.rig.ctx
	rooms := must.Get(registry.Open(ctx, registry.Options{RedisURL: b.rig.redis.URL(), Volatile: true}))
	defer rooms.Close()
	arena, found := registry.Fleet{Env: "bench", Name: "arena"}, 0
	for got, err := range rooms.Rooms(ctx, arena) {
		check(err)
		found++
		room, _, _ := b.fleet.farm().Parse(got.Name)
		b.checkDetails(room, got)
		// Reading a roster takes a call of its own. 7 shares no factor with the load's periods.
		if room%7 == 0 {
			b.checkRoster(room, must.Get(rooms.Room(ctx, arena, got.Name)))
		}
	}
	if found != b.fleet.rooms {
		failf("the registry holds %d rooms of %d", found, b.fleet.rooms)
	}
}

// checkSample compares each fleet's counts, and up to 1,000 rooms. It needs only HTTP, and suits any size.
func (b *beatLoad) checkSample() {
	f, rooms := b.fleet, 0
	for i := range max(1, f.split) {
		var got api.Fleet
		b.rig.admin("GET", f.pathOf(i), nil, &got)
		if rooms += got.Rooms; got.StaleRooms > 0 || got.Players != got.Rooms*(4+f.extra) {
			failf("fleet %s has %d players in %d rooms, of which %d are stale", got.Name, got.Players, got.Rooms, got.StaleRooms)
		}
	}
	if rooms != f.rooms {
		failf("the registry holds %d rooms of %d", rooms, f.rooms)
	}
	// The stride ends in 7, so that it meets every phase of the load.
	for room := 0; room < f.rooms; room += f.rooms/10_000*10 + 7 {
		var got api.Room
		b.rig.admin("GET", f.pathOf(room/f.size)+"/rooms/"+farm.Name(room, 0), nil, &got)
		b.checkDetails(room, got)
		b.checkRoster(room, got)
	}
}

func (b *beatLoad) checkDetails(room int, got api.Room) {
	f, server, sent := b.fleet.farm(), room/b.fleet.size, b.fleet.report(room, 0)
	_, beaten := b.lastChange(room, underWay)
	if got.Instance != f.Instance(server) || got.Region != f.Region(server) || got.Players < 4 || got.Capacity != sent.Capacity ||
		got.Connect != sent.Connect || !maps.Equal(got.Attributes, sent.Attributes) ||
		beaten && got.BeatAgeMS > time.Since(b.began).Milliseconds() {
		failf("a room is not as it was sent: %+v", got)
	}
}

func (b *beatLoad) checkRoster(room int, got api.Room) {
	var roster, want []string
	for _, entry := range got.Roster {
		roster = append(roster, entry.Player)
	}
	oldest, _ := b.lastChange(room, underWay)
	newest, _ := b.lastChange(room, 0)
	for round := oldest; round <= newest; round++ {
		want = b.fleet.report(room, round).Players
		if b.guest && (round+b.period-1)/b.period%2 == 1 {
			want = append(want, fmt.Sprintf("guest-%06d", room))
		}
		if slices.Equal(roster, want) && got.Players == len(want) {
			return
		}
	}
	failf("room %s holds %v, and was last sent %v", got.Name, roster, want)
}
