//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	mixName = "p99 of a reservation in a studio's mix"
	// At 100,000 rooms, matches of so many beats replace 170 rooms a second.
	mixMatchBeats = 118
	mixSeats      = 500
	mixReadEvery  = 2 * time.Second
)

// mix is a studio's whole load on one fleet.
type mix struct {
	*rig
	fleet fleet
	rooms *farm.Farm
	// beats has the number of each server's last beat, and players counts those who have reserved.
	beats                 []atomic.Int64
	players, events       atomic.Int64
	serverKey, matchmaker string
}

// measureMix alternates the mix with its reservations and admissions alone.
func measureMix(r *rig) []row {
	const most = 25
	m := startMix(r.another())
	length := max(time.Second, r.hold/6)
	ours, theirs := r.compare(func() float64 { return m.run(length, m.beating(), m.reading()) }, func() float64 { return m.run(length / 4) })
	return []row{{
		measure: mixName, yardstick: "with no other load " + spread(theirs, tenths, " ms"), result: spread(ours, tenths, " ms"),
		target: fmt.Sprintf("at most %d ms", most), missed: median(ours) > most,
	}}
}

func startMix(r *rig) *mix {
	onDisk := []string{"--appendonly", "yes", "--appendfsync", "everysec"}
	r.startRedis(onDisk...)
	host, port, _ := net.SplitHostPort(r.redis.Addr)
	r.onClose(must.Get(redisproc.Start(append(onDisk, "--replicaof", host, port)...)).Close)
	r.poll(50*time.Millisecond, patience, "the replica does not follow", func() bool { return r.redis.Replicas() == 1 })
	r.startFront("env", "-u", "USHER_VOLATILE", r.usher, "serve", "--data-dir", r.dir+"/serve", "--webhook-allow-private")

	f := fleet{rooms: r.rooms, size: 20, capacity: 8}
	m := &mix{rig: r, fleet: f, rooms: f.farm(), beats: make([]atomic.Int64, f.servers()), serverKey: r.newKey(api.RoleServer), matchmaker: r.newKey(api.RoleMatchmaker)}
	m.rooms.Changed, m.rooms.MatchBeats = 0.1, mixMatchBeats
	r.prepare(f, doubledWindows, m.serverKey)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { m.events.Add(1) }))
	r.onClose(receiver.Close)
	r.admin("PATCH", f.path(), map[string]api.Webhook{"webhook": {URL: receiver.URL, Secret: r.adminKey}}, nil)
	check(m.call("POST", m.front+f.path()+"/heartbeat", m.serverKey, []byte(`{"instance":"probe","rooms":[{"name":"probe","capacity":0}]}`), nil))
	r.poll(50*time.Millisecond, patience, "the webhook got no event", func() bool { return m.events.Load() > 0 })
	return m
}

func (m *mix) beating() stream {
	return stream{len(m.beats), heldEvery, func(job pace.Job) error {
		var reply api.BeatReply
		server := job.Item % len(m.beats)
		beat := int(m.beats[server].Add(1))
		err := m.call("POST", m.front+m.fleet.path()+"/heartbeat", m.serverKey, m.rooms.AppendBeat(nil, server, beat, beat-1), &reply)
		if len(reply.Errors) > 0 {
			return errors.New(reply.Errors[0].Message)
		}
		return err
	}}
}

func (m *mix) reading() stream {
	return stream{1, mixReadEvery, func(pace.Job) error {
		env := m.front + "/v1/envs/bench"
		return cmp.Or(m.call("GET", env+"/rooms", m.matchmaker, nil, nil), m.call("GET", env+"/summary", m.matchmaker, nil, nil))
	}}
}

// seat reserves for a new player and admits them. It returns when the reservation was answered.
func (m *mix) seat() (answered pace.Time, err error) {
	var seat api.Reservation
	player, path := int(m.players.Add(1)), m.front+m.fleet.path()
	err = m.call("POST", path+"/reservations", m.matchmaker, m.rooms.AppendReservation(nil, player, player%m.fleet.rooms), &seat, [2]string{"Idempotency-Key", fmt.Sprint(player)})
	if answered = pace.Now(); err != nil {
		return answered, err
	}
	err = m.call("POST", path+"/rooms/"+seat.Room.Name+"/admit", m.serverKey, fmt.Appendf(nil, `{"ticket":%q}`, seat.Tickets[0].Ticket), nil)
	// The match may have ended in between.
	if err != nil && strings.Contains(err.Error(), string(api.ErrRoomNotFound)) {
		err = nil
	}
	return answered, err
}

// run returns the p99 of the reservations in ms, counted from when each was due.
func (m *mix) run(length time.Duration, others ...stream) float64 {
	var mu sync.Mutex
	var waits []float64
	seats := stream{max(1, mixSeats*m.fleet.rooms/100_000), time.Second, func(job pace.Job) error {
		answered, err := m.seat()
		mu.Lock()
		defer mu.Unlock()
		waits = append(waits, (answered-job.Due).Seconds()*1000)
		return err
	}}
	stop := m.send(append(others, seats)...)
	m.sleep(length)
	stop()
	slices.Sort(waits)
	return waits[len(waits)*99/100]
}
