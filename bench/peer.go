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
		return measure{"Colyseus with " + name, func(r *rig) ([]row, error) { return measurePeer(r, r.share(share), least) }}
	}
	return []measure{at("few rooms", 1000, 0), at("more rooms", 100, 0), at("most rooms", 10, 25)}
}

// share returns a part of -rooms, in whole servers of 20.
func (o options) share(part int) int { return max(1, o.rooms/part/20) * 20 }

func measurePeer(r *rig, rooms int, least float64) ([]row, error) {
	name := "Reservations " + atRooms(rooms) + peerSuffix
	_, nodeErr := exec.LookPath("node")
	if _, err := os.Stat(filepath.Join(r.peer, "node_modules")); err != nil || nodeErr != nil {
		return nil, fmt.Errorf("the peer needs node, and 'npm ci' in %s: %w", r.peer, cmp.Or(nodeErr, err))
	}
	// Whether a second process pays depends on the size and the machine, so both are tried.
	var sides []side
	for _, processes := range []int{1, 2} {
		p, err := startPeer(r, processes, rooms)
		if err != nil {
			return nil, err
		}
		defer p.close()
		sides = append(sides, r.frozen(p.run))
	}
	f := fleet{rooms: rooms, size: 20, capacity: largeRoom}
	figures, err := r.alternate(sides[0], func() (float64, error) {
		key, err := r.reset(api.RoleMatchmaker)
		if err := cmp.Or(err, r.prepare(f, neverStale(longHold), r.adminKey)); err != nil {
			return 0, err
		}
		l, err := r.reserve(r.front, f, key, "", false)
		return l.seatRate(), cmp.Or(err, r.checkHeld(f, l))
	}, sides[1])
	if err != nil {
		return nil, err
	}
	yardstick, best := "Colyseus in one process", figures[0]
	if median(figures[2]) > median(best) {
		yardstick, best = "Colyseus in two processes", figures[2]
	}
	return []row{rateRow(name, yardstick, figures[1], best, least)}, nil
}

// peer is Colyseus with a Redis of its own. It has no timers, and so is idle between its runs.
type peer struct {
	*rig
	size int
}

func startPeer(r *rig, processes, rooms int) (*peer, error) {
	own, err := startServer(r.ctx, r.options, func(own *rig) (string, error) {
		return own.start("node", "--max-semi-space-size=64", filepath.Join(r.peer, "server.js"),
			strconv.Itoa(processes), strconv.Itoa(rooms), strconv.Itoa(largeRoom), fmt.Sprint(longHold.Seconds()))
	})
	if err != nil {
		return nil, err
	}
	p := &peer{own, rooms}
	// A first run lets V8 compile what is hot.
	if _, err = p.settle(); err == nil {
		_, err = p.run()
	}
	if err != nil {
		own.close()
		return nil, err
	}
	// It answers in waves of up to 256, and the wave that is under way at the end counts for nothing.
	p.duration *= 3
	return p, nil
}

// run returns the seats given each second. It checks that the rooms hold them, and leaves the rooms empty.
func (p *peer) run() (float64, error) {
	l, err := p.wrk("reserve.lua", p.front, "/matchmake/join/arena", "none", "user-", "", false)
	if err != nil {
		return 0, err
	}
	held, err := p.settle()
	// Node would close an idle connection just as the next run wants it.
	once := [2]string{"Connection", "close"}
	if err := cmp.Or(err, l.checkSeats(held, p.size*largeRoom), p.call("POST", p.front+"/empty", "none", nil, nil, once)); err != nil {
		return 0, fmt.Errorf("in Colyseus: %w", err)
	}
	return l.seatRate(), nil
}

// settle waits until Colyseus lists every room and has stopped using Redis, and returns the seats that it holds.
func (p *peer) settle() (held int, err error) {
	const listing, quiet = "roomcaches", 300 * time.Millisecond
	last := -1.0
	err = p.poll(quiet, patience, fmt.Errorf("the peer did not come to rest with its %d rooms", p.size), func() (bool, error) {
		listed, before := p.client.HLen(p.ctx, listing).Val(), last
		last, err = p.info("Stats", "total_commands_processed")
		// Two of the commands are these.
		return int(listed) == p.size && last <= before+2, err
	})
	if err != nil {
		return 0, err
	}
	records, err := p.client.HVals(p.ctx, listing).Result()
	for _, record := range records {
		var room struct{ Clients int }
		err = cmp.Or(err, json.Unmarshal([]byte(record), &room))
		held += room.Clients
	}
	return held, err
}
