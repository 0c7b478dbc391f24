package loadtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/loadtest/meter"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/registry/api"
)

// matchBeats is how many intervals a match lasts, where matches end.
const matchBeats = 10

// servers are the external game servers of a run.
type servers struct {
	*run
	farm  farm.Farm
	heads []wire.Head
	lane  *pace.Lane
	state []serverState
	// The first beating servers beat, each from when usher has taken its rooms in.
	beating, cameBack atomic.Int64
}

// serverState has the numbers of the last beat that was sent and of the last that usher took, and when that was.
type serverState struct{ sent, taken, takenAt atomic.Int64 }

func startServers(ctx context.Context, r *run) *servers {
	s := &servers{run: r, heads: r.env.heads("/heartbeat", api.RoleServer), state: make([]serverState, r.servers()), farm: farm.Farm{
		Rooms: r.Rooms, RoomsPerServer: r.RoomsPerBeat, Fleets: r.Fleets,
		Players: r.Players, Capacity: r.Players + r.freeSeats(), Changed: r.Changed, Seed: r.Seed,
	}}
	if r.Scenario == Churn {
		s.farm.MatchBeats = matchBeats
	}
	order := spread(len(s.state))
	plan := pace.Plan{Slots: len(order), Period: r.Interval, Item: func(n int) (int, bool) {
		server := int(order[n%len(order)])
		return server, int64(server) < s.beating.Load() && s.state[server].taken.Load() > 0
	}}
	beats, returns := r.meter.Operation("beat"), r.meter.Operation("reconnect")
	s.lane = r.startLane(ctx, plan, beats, min(r.Connections, len(order)), func(conn *wire.Conn) func(pace.Job) {
		return s.worker(&beater{servers: s, conn: conn}, beats, returns)
	})
	return s
}

// spread orders n items so that the first few, however many, lie evenly among the rest.
func spread(n int) []int32 {
	stride := int(float64(n) / math.Phi)
	for gcd(stride, n) != 1 {
		stride++
	}
	order := make([]int32, n)
	for item, slot := 0, 0; item < n; item, slot = item+1, (slot+stride)%n {
		order[slot] = int32(item)
	}
	return order
}

func gcd(a, b int) int {
	if b == 0 {
		return a
	}
	return gcd(b, a%b)
}

func (s *servers) worker(b *beater, beats, returns *meter.Operation) func(pace.Job) {
	return func(job pace.Job) {
		if !job.Extra {
			beats.Record(job, string(wire.CodeOf(b.beat(job.Item))))
			return
		}
		b.conn.Drop()
		err := b.beat(job.Item)
		if returns.Record(job, string(wire.CodeOf(err))); err == nil {
			s.cameBack.Add(1)
		}
	}
}

// beater sends the beats of any server on one connection.
type beater struct {
	*servers
	conn *wire.Conn
	// usual is a reply that had nothing to say. One with the same bytes is not decoded.
	body, usual []byte
}

func (b *beater) beat(server int) error {
	state := &b.state[server]
	n := state.sent.Add(1)
	b.body = b.farm.AppendBeat(b.body[:0], server, int(n), int(state.taken.Load()))
	reply, err := b.conn.Do(b.heads[b.farm.Fleet(server)], b.body)
	if err == nil && (b.usual == nil || !bytes.Equal(reply, b.usual)) {
		err = b.read(reply)
	}
	if err != nil {
		return err
	}
	now := pace.Now()
	if before := pace.Time(state.takenAt.Swap(int64(now))); before > 0 && now-before > b.staleWindow() {
		b.stale.add("usher took no beat of %s for %v", b.farm.Instance(server), (now - before).Round(time.Millisecond))
	}
	raise(&state.taken, n)
	return nil
}

func (b *beater) read(body []byte) error {
	var reply api.BeatReply
	switch {
	case json.Unmarshal(body, &reply) != nil || reply.NextBeatMS == 0:
		return wire.ErrBadReply.Errorf("the answer to a beat is not usher's")
	case len(reply.Errors) > 0:
		return reply.Errors[0].Code.Errorf("room %s: %s", reply.Errors[0].Room, reply.Errors[0].Message)
	case len(reply.Commands) == 0:
		b.usual = append(b.usual[:0], body...)
	}
	return nil
}

// grow brings in more servers, up to a number.
func (s *servers) grow(ctx context.Context, to int) error {
	// So many new rooms at once keep usher busy, and hold up the beats behind them only briefly.
	const roomsInFlight, mostSenders = 400, 64
	from := int(s.beating.Swap(int64(to)))
	// New rooms wait while the beats are a tenth of an interval behind.
	behind := func() bool { return s.lane.Backlog() > to/10 }
	senders := min(max(roomsInFlight/s.RoomsPerBeat, 2), mostSenders, s.Connections)
	err := s.fill(ctx, from, to, s.farm.RoomsOf(to), senders, behind, func(conn *wire.Conn) func(int) error {
		b := &beater{servers: s, conn: conn}
		return func(server int) error {
			err := b.beat(server)
			if err == nil {
				s.owed.Add(int64(s.farm.RoomsOf(server+1) - s.farm.RoomsOf(server)))
			}
			return err
		}
	})
	if err == nil {
		await(ctx, s.timeout, func() bool { return s.lane.Backlog() == 0 })
	}
	return err
}

func (s *servers) isSilent(name string) bool {
	room, _, ok := s.farm.Parse(name)
	return ok && int64(s.farm.Server(room)) >= s.beating.Load()
}

// compare reads a room, which must be as some beat had it from the last that usher took to the last that was sent.
func (s *servers) compare(ctx context.Context, room int) error {
	server := s.farm.Server(room)
	first := int(s.state[server].taken.Load())
	match := s.farm.Match(room, first)
	name, fleet := farm.Name(room, match), fleetName(s.farm.Fleet(server))
	if match > 0 {
		if _, err := s.env.admin.Room(ctx, fleet, farm.Name(room, match-1)); err == nil {
			return fmt.Errorf("room %s has ended, and is still there", farm.Name(room, match-1))
		}
	}
	got, err := s.env.admin.Room(ctx, fleet, name)
	last := int(s.state[server].sent.Load())
	switch {
	case errors.Is(err, api.ErrRoomNotFound) && s.farm.Match(room, last) > match:
		return nil
	case err != nil:
		return fmt.Errorf("room %s: %w", name, err)
	case got.Heartbeat != api.HeartbeatFresh:
		s.stale.add("room %s is %s", name, got.Heartbeat)
	}
	for beat := first; beat <= last; beat++ {
		if got.Instance == s.farm.Instance(server) && got.Region == s.farm.Region(server) && shows(got, s.farm.Report(room, beat)) {
			return nil
		}
	}
	return fmt.Errorf("room %s is not as its server last reported it", name)
}

func shows(got api.Room, sent api.Report) bool {
	var connected []string
	for _, entry := range got.Roster {
		if entry.Seat == api.SeatConnected {
			connected = append(connected, entry.Player)
		}
	}
	slices.Sort(connected)
	slices.Sort(sent.Players)
	return got.Session == sent.Session && got.Capacity == sent.Capacity && got.Connect == sent.Connect &&
		maps.Equal(got.Attributes, sent.Attributes) && slices.Equal(connected, sent.Players)
}
