//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/registry/api"
)

var (
	regions = []string{"eu-west", "eu-north", "us-east", "us-west"}
	modes   = []string{"ctf", "duel", "koth"}
	maps    = []string{"harbor", "canyon", "foundry", "glacier", "temple"}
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

func roomName(room int) string { return fmt.Sprintf("match-%06d", room) }

// players returns a room's players. The last is replaced whenever the report
// changes, and is named for the round in which that happened.
func (f fleet) players(room, round int) []string {
	prefix := fmt.Sprintf("user-%06d-", room)
	names := []string{prefix + "a", prefix + "b", prefix + "c"}
	for i := range f.extra {
		names = append(names, fmt.Sprintf("%sp%03d", prefix, i))
	}
	return append(names, fmt.Sprintf("%sr%04d", prefix, round%10_000))
}

func (f fleet) instance(room int) string { return fmt.Sprintf("pod-%06d", room/f.size) }
func (f fleet) region(room int) string   { return regions[room/f.size%len(regions)] }

func attributes(room int) map[string]string {
	return map[string]string{"mode": modes[room%len(modes)], "map": maps[room%len(maps)]}
}

func connect(room int) api.Connect {
	return api.Connect{Host: "203.0.113." + strconv.Itoa(room%250), Port: 7000 + room%1000, Transport: "udp"}
}

// body returns a server's beat as it is in round 0. wrk/beats.lua writes into
// the digits of seq and of each last player, and into the space kept for a guest.
func (f fleet) body(server int) []byte {
	first := server * f.size
	body := fmt.Appendf(nil, `{"instance":%q,"region":%q,`, f.instance(first), f.region(first))
	if f.seq {
		body = append(body, `"seq":10000,`...)
	}
	body = append(body, `"rooms":[`...)
	space := ""
	if f.guest {
		space = strings.Repeat(" ", len(`,"guest-000000"`))
	}
	for room := first; room < first+f.size; room++ {
		a, c := attributes(room), connect(room)
		body = fmt.Appendf(body,
			`{"name":%q,"session":"%08x","capacity":%d,"players":["%s"%s],"attributes":{"mode":%q,"map":%q},"connect":{"host":%q,"port":%d,"transport":%q}},`,
			roomName(room), uint32(room)*2654435761, f.capacity, strings.Join(f.players(room, 0), `","`), space,
			a["mode"], a["map"], c.Host, c.Port, c.Transport)
	}
	return append(body[:len(body)-1], "]}"...)
}

// writeFile writes each server's beat as a line, and returns the file's path.
func (f fleet) writeFile(dir string) (string, error) {
	var lines []byte
	for server := range f.servers() {
		lines = append(append(lines, f.body(server)...), '\n')
	}
	path := filepath.Join(dir, "beats.jsonl")
	return path, os.WriteFile(path, lines, 0o600)
}

// fill beats every room once, as it is in round 0.
func (r *rig) fill(f fleet, address, key string) error {
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(connections)
	for server := 0; server < f.servers() && ctx.Err() == nil; server++ {
		group.Go(func() error { return r.call("POST", address+f.pathOf(server)+"/heartbeat", key, f.body(server), nil) })
	}
	return group.Wait()
}

// beatSteadily beats every room unchanged at the default interval, until stop is called.
func (r *rig) beatSteadily(f fleet, key string) (stop func() error) {
	const interval, senders = 5 * time.Second, 10
	bodies := make([][]byte, f.servers())
	for server := range bodies {
		bodies[server] = f.body(server)
	}
	ctx, cancel := context.WithCancel(r.ctx)
	var group errgroup.Group
	began, gap := time.Now(), interval/time.Duration(len(bodies))
	for first := range senders {
		group.Go(func() (err error) {
			for n := first; err == nil; n += senders {
				select {
				case <-ctx.Done():
					return nil
				case <-time.After(time.Until(began.Add(time.Duration(n) * gap))):
					err = r.call("POST", r.front+f.path()+"/heartbeat", key, bodies[n%len(bodies)], nil)
				}
			}
			return err
		})
	}
	return func() error {
		cancel()
		return group.Wait()
	}
}
