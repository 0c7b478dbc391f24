//go:build linux

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const bulkyFleet = "bulky"

func bulkyRoom(n int) api.Report {
	name := fmt.Sprint("bulky-", n)
	return api.Report{
		Name: name, Capacity: 4, Players: []string{"in-" + name},
		Attributes: map[string]string{"room": name}, Connect: api.Connect{String: strings.Repeat("x", 1000)},
	}
}

func TestFullRedisRefusesClearlyAndRemovalFreesIt(t *testing.T) {
	parallel(t)
	redis := testenv.Standalone(t)
	s := newStudio(t, redis.URL())
	servers, match, _ := s.startRooms(s.fronts[0].address)
	s.setWindows(bulkyFleet, never)
	l := s.startLoad()
	limit := func(bytes float64) { must.Do(t, redis.Do("config", "set", "maxmemory", int64(bytes)).Err()) }

	// Rooms come until some are refused, so that the limit is passed in the middle of a beat.
	limit(s.usedMemory(redis) + 24*mb)
	var taken []api.Report
	var refused []api.RoomError
	for len(refused) == 0 {
		var rooms []api.Report
		for i := range 200 {
			rooms = append(rooms, bulkyRoom(len(taken)+i))
		}
		refused = decode[api.BeatReply](s.succeed(len(taken)/200, beatOf(bulkyFleet, "server", rooms...))).Errors
		taken = append(taken, slices.DeleteFunc(rooms, func(r api.Report) bool {
			return slices.ContainsFunc(refused, func(e api.RoomError) bool { return e.Room == r.Name })
		})...)
		if t.Failed() || len(taken) > 50_000 {
			t.Fatalf("%d rooms were taken, and none refused", len(taken))
		}
	}
	// Redis's buffers come and go, so only a lower limit keeps it full.
	l.feels(func() { limit(s.usedMemory(redis) - 6*mb) })

	for _, e := range refused {
		if !strings.Contains(e.Message, "out of memory") {
			t.Fatalf("a room was refused with %s", show(e))
		}
	}
	for front, r := range []request{
		reservationOf(bulkyFleet, api.ReservationRequest{Players: []string{"ann"}}),
		{method: "POST", path: "/v1/keys", body: api.KeyRequest{Name: "one-more", Role: api.RoleViewer}},
		{method: "POST", path: inFleet(hostedFleet, "/rooms"), body: api.RoomRequest{Region: region}},
	} {
		if a := s.send(front, r); a.status != 503 || !strings.Contains(string(a.body), "out of memory") {
			t.Errorf("%s %s: %s", r.method, r.path, a)
		}
	}
	for _, r := range taken[len(taken)-100:] {
		s.wantWhole(r, true)
	}
	for _, e := range refused[:min(50, len(refused))] {
		s.wantWhole(api.Report{Name: e.Room}, false)
	}
	if fleet, err := s.admin.Fleet(s.ctx, bulkyFleet); err != nil || fleet.Rooms != len(taken) || fleet.Players != len(taken) || fleet.Held != 0 {
		t.Errorf("%d rooms were taken, and the fleet is %s (%v)", len(taken), show(fleet), err)
	}
	servers.awaitBeats()

	full := s.usedMemory(redis)
	s.succeed(0, onRoom("DELETE", bulkyFleet, taken[0].Name, "/players/ann"))
	s.succeed(1, onRoom("DELETE", bulkyFleet, taken[0].Name, ""))
	for rooms := range slices.Chunk(taken, 500) {
		for i := range rooms {
			rooms[i] = api.Report{Name: rooms[i].Name, Phase: api.PhaseEnded}
		}
		if a := s.succeed(0, beatOf(bulkyFleet, "server", rooms...)); len(decode[api.BeatReply](a).Errors) > 0 {
			t.Fatalf("ending rooms: %.500s", a)
		}
	}
	t.Logf("ending %d rooms took Redis from %.1f to %.1f MB", len(taken), full/mb, s.usedMemory(redis)/mb)
	// Under the same limit, there is room again.
	s.succeed(0, beatOf(bulkyFleet, "server", bulkyRoom(-1)))
	s.wantWhole(bulkyRoom(-1), true)
	limit(0)
	l.work()

	servers.wantRooms()
	match.isKnown()
	s.wantNone(steadyFleet, api.EventRoomRemoved)
	l.holds("Redis out of memory")
}

// wantWhole fails unless a room's record and its two indexes all have it, or none has.
func (s *studio) wantWhole(sent api.Report, there bool) {
	s.t.Helper()
	a := s.send(0, onRoom("GET", bulkyFleet, sent.Name, ""))
	room := decode[api.Room](a)
	offered := decode[api.RoomList](s.succeed(1, request{method: "GET", path: inFleet(bulkyFleet, "/free-rooms?attr.room="+sent.Name)})).Rooms
	seats := decode[api.Player](s.succeed(0, request{method: "GET", path: "/v1/envs/dev/players/in-" + sent.Name})).Seats
	whole := len(room.Roster) == 1 && room.Connect == sent.Connect && maps.Equal(room.Attributes, sent.Attributes) && len(offered) == 1 && len(seats) == 1
	if absent := a.code() == api.ErrRoomNotFound && len(offered)+len(seats) == 0; there && !whole || !there && !absent {
		s.t.Fatalf("room %s should be there: %t. It is %.300s, offered %d times, with seats %v", sent.Name, there, a, len(offered), seats)
	}
}
