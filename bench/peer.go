//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// Colyseus sends all joins that arrive together to one room, and would refuse most of them if rooms were small.
	largeRoom = 1000
	// longHold outlasts a measure, so that the seats can be counted.
	longHold = 10 * time.Minute

	peerSuffix = ", to Colyseus"
)

func peerMeasures() []measure {
	at := func(name string, share int, least float64) measure {
		return measure{"Colyseus with " + name, func(r *rig) []row { return measurePeer(r, r.share(share), least) }}
	}
	return []measure{at("few rooms", 1000, 0), at("more rooms", 100, 0), at("most rooms", 10, 25)}
}

// share returns a part of -rooms, in whole servers of 20.
func (o options) share(part int) int { return max(1, o.rooms/part/20) * 20 }

func measurePeer(r *rig, rooms int, least float64) []row {
	name := "Reservations " + atRooms(rooms) + peerSuffix
	_, nodeErr := exec.LookPath("node")
	if _, err := os.Stat(filepath.Join(r.peer, "node_modules")); err != nil || nodeErr != nil {
		failf("the peer needs node, and 'npm ci' in %s: %w", r.peer, cmp.Or(nodeErr, err))
	}
	// Whether a second process pays depends on the size and the machine, so both are tried.
	inOne, inTwo := startPeer(r, 1, rooms), startPeer(r, 2, rooms)
	f := fleet{rooms: rooms, size: 20, capacity: largeRoom}
	figures := r.alternate(r.frozen(inOne.run), func() float64 {
		key := r.reset(api.RoleMatchmaker)
		r.prepare(f, neverStale(longHold), r.adminKey)
		l := r.reserve(r.front, f, key, "", false)
		r.checkHeld(f, l)
		return l.seatRate()
	}, r.frozen(inTwo.run))
	yardstick, best := "Colyseus in one process", figures[0]
	if median(figures[2]) > median(best) {
		yardstick, best = "Colyseus in two processes", figures[2]
	}
	return []row{rateRow(name, yardstick, figures[1], best, least)}
}

// peer is Colyseus with a Redis of its own. It has no timers, and so is idle between its runs.
type peer struct {
	*rig
	size int
}

func startPeer(r *rig, processes, rooms int) *peer {
	p := &peer{r.another(), rooms}
	p.startRedis()
	p.startFront("node", "--max-semi-space-size=64", filepath.Join(r.peer, "server.js"),
		strconv.Itoa(processes), strconv.Itoa(rooms), strconv.Itoa(largeRoom), fmt.Sprint(longHold.Seconds()))
	p.settle()
	// A first run lets V8 compile what is hot.
	p.run()
	// It answers in waves of up to 256, and the wave that is under way at the end counts for nothing.
	p.duration *= 3
	return p
}

// run returns the seats given each second. It checks that the rooms hold them, and leaves the rooms empty.
func (p *peer) run() float64 {
	l := p.wrk("reserve.lua", p.front, "/matchmake/join/arena", "none", "user-", "", false)
	l.checkSeats("Colyseus", p.settle(), p.size*largeRoom)
	// Node would close an idle connection just as the next run wants it.
	once := [2]string{"Connection", "close"}
	check(p.call("POST", p.front+"/empty", "none", nil, nil, once))
	return l.seatRate()
}

// settle waits until Colyseus lists every room and has stopped using Redis, and returns the seats that it holds.
func (p *peer) settle() (held int) {
	const listing, quiet = "roomcaches", 300 * time.Millisecond
	last := -1.0
	p.poll(quiet, patience, fmt.Sprintf("the peer did not come to rest with its %d rooms", p.size), func() bool {
		listed, before := p.client.HLen(p.ctx, listing).Val(), last
		last = p.info("Stats", "total_commands_processed")
		// Two of the commands are these.
		return int(listed) == p.size && last <= before+2
	})
	for _, record := range must.Get(p.client.HVals(p.ctx, listing).Result()) {
		var room struct{ Clients int }
		check(json.Unmarshal([]byte(record), &room))
		held += room.Clients
	}
	return held
}
