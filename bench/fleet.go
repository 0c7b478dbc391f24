//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/registry/api"
)

// fleet is the rooms that the benchmark beats, size of them to a server.
type fleet struct {
	name        string // "" is "arena"
	rooms, size int
	capacity    int
	seq, guest  bool
	// extra is how many players a room has beside the usual four.
	extra int
	// split deals the servers out to so many fleets, whose names end in a number.
	split int
}

func (f fleet) path() string { return "/v1/envs/bench/fleets/" + cmp.Or(f.name, "arena") }

// pathOf returns the path of a server's fleet.
func (f fleet) pathOf(server int) string {
	if f.split == 0 {
		return f.path()
	}
	return f.path() + strconv.Itoa(server%f.split)
}

func (f fleet) servers() int { return f.rooms / f.size }

// farm changes no report, since wrk/beats.lua does that.
func (f fleet) farm() *farm.Farm {
	rooms := &farm.Farm{Rooms: f.rooms, RoomsPerServer: f.size, Fleets: 1, Players: 4 + f.extra, Capacity: f.capacity}
	if f.extra > 0 {
		rooms.PlayerDigits = 4
	}
	return rooms
}

// firstRound ends the name of a room's last player, who is replaced whenever the report changes.
const firstRound = "-r0000"

// report returns what is sent of a room that last changed in a round.
func (f fleet) report(room, round int) api.Report {
	report := f.farm().Report(room, 0)
	last := &report.Players[len(report.Players)-1]
	*last = fmt.Sprintf("%s-r%04d", strings.TrimSuffix(*last, firstRound), round%10_000)
	return report
}

// body returns a server's beat as it is in round 0. wrk/beats.lua writes into
// the digits of seq and of each last player, and into the space kept for a guest.
func (f fleet) body(server int) []byte {
	seq := 0
	if f.seq {
		seq = 10_000
	}
	body := f.farm().AppendBeat(nil, server, seq, 0)
	if f.guest {
		const last = firstRound + `"`
		body = bytes.ReplaceAll(body, []byte(last), []byte(last+strings.Repeat(" ", len(`,"guest-000000"`))))
	}
	return body
}

// writeFile writes each server's beat as a line, and returns the file's path.
func (f fleet) writeFile(dir string) string {
	var lines []byte
	for server := range f.servers() {
		lines = append(append(lines, f.body(server)...), '\n')
	}
	path := filepath.Join(dir, "beats.jsonl")
	check(os.WriteFile(path, lines, 0o600))
	return path
}

// neverStale are the settings of a fleet whose rooms stay fresh with no beats.
func neverStale(hold time.Duration) api.FleetUpdate {
	hour := time.Hour.Milliseconds()
	return api.FleetUpdate{StaleAfterMS: &hour, RemoveAfterMS: &hour, HoldMS: new(hold.Milliseconds())}
}

// prepare gives a fleet its settings, and fills it in the front end. Its rooms belong to the key.
func (r *rig) prepare(f fleet, settings api.FleetUpdate, key string) {
	for i := range max(1, f.split) {
		r.admin("PATCH", f.pathOf(i), settings, nil)
	}
	r.fill(f, r.front, key)
}

// fill beats every room once, as it is in round 0.
func (r *rig) fill(f fleet, address, key string) {
	group, ctx := errgroup.WithContext(r.ctx)
	// With more, the first beats of large rosters would wait for longer than usher lets them.
	group.SetLimit(32)
	for server := 0; server < f.servers() && ctx.Err() == nil; server++ {
		group.Go(func() error { return r.call("POST", address+f.pathOf(server)+"/heartbeat", key, f.body(server), nil) })
	}
	check(group.Wait())
}

// beatSteadily beats every room unchanged at the default interval, until stop is called, which fails if a beat did.
func (r *rig) beatSteadily(f fleet, key string) (stop func()) {
	bodies := make([][]byte, f.servers())
	for server := range bodies {
		bodies[server] = f.body(server)
	}
	return r.send(stream{len(bodies), heldEvery, func(job pace.Job) error {
		return r.call("POST", r.front+f.path()+"/heartbeat", key, bodies[job.Item%len(bodies)], nil)
	}})
}
