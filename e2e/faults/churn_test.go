//go:build linux

package faults

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	churnFleet = "churn"
	// At this rate the fleet's events and audit entries reach their caps within 10 minutes.
	roomsPerSecond = 60
	// A room lives for less than this, so that no server has to beat again.
	churnWindow = 5 * time.Second
)

// churn is the soak's load. Every name in it is new, so that whatever is kept for a name shows as growth.
type churn struct {
	*crew
	s *studio
	// These count what went to its end as planned, and what did not.
	rooms, hosted, streams, upset atomic.Int64
}

func (s *studio) startChurn() *churn {
	s.t.Helper()
	_, err := s.admin.UpdateFleet(s.ctx, churnFleet, api.FleetUpdate{
		BeatIntervalMS: ms(time.Second), StaleAfterMS: ms(churnWindow), RemoveAfterMS: ms(churnWindow + time.Second), LostAfterMS: ms(churnWindow),
		HoldMS: ms(3 * time.Second), AdmitMS: ms(3 * time.Second), ReconnectMS: ms(time.Second),
	})
	must.Do(s.t, err)
	s.startAgent(s.fronts[0].address)
	s.deployGame(api.CrashDestroy)
	c := &churn{crew: s.newCrew(), s: s}
	// The pace is the clock's, so that a slow minute does not look like shrinking.
	began, made, places := time.Now(), 0, make(chan struct{}, 16)
	c.repeat(100*time.Millisecond, func(int) {
		for ; made < int(time.Since(began).Seconds()*roomsPerSecond) && !c.stopping.Load(); made++ {
			n := made
			places <- struct{}{}
			c.Go(func() {
				defer func() { <-places }()
				c.externalRoom(n)
			})
		}
	})
	c.repeat(2*time.Second, c.hostedRoom)
	c.repeat(0, c.stream)
	c.repeat(time.Second, c.operator)
	return c
}

// steps are the requests of one story, which ends at the first that fails.
type steps struct {
	c      *churn
	front  int
	failed bool
}

func (st *steps) do(r request) (a answer) {
	if st.failed {
		return a
	}
	st.front++
	if a, _ = st.c.s.insist(st.front, r); !a.ok() {
		if st.failed = true; st.c.upset.Add(1) <= 10 {
			st.c.s.t.Logf("%s %s: %s", r.method, r.path, a)
		}
	}
	return a
}

func (st *steps) count(done *atomic.Int64) {
	if !st.failed {
		done.Add(1)
	}
}

func (c *churn) externalRoom(n int) {
	st, name := &steps{c: c, front: n}, fmt.Sprint("room-", n)
	defer st.count(&c.rooms)
	report := api.Report{Name: name, Session: "first", Capacity: 8, Players: []string{name + "-host"}, Attributes: map[string]string{"code": name}}
	beat := func() { st.do(beatOf(churnFleet, "for-"+name, report)) }
	beat()

	party := []string{name + "-a", name + "-b", name + "-c"}
	reserve := reservationOf(churnFleet, api.ReservationRequest{Players: party, Attributes: report.Attributes})
	reserve.idempotencyKey = name
	seats := decode[api.Reservation](st.do(reserve))
	if st.failed {
		return
	}
	switch n % 4 {
	case 0:
		admit := onRoom("POST", churnFleet, name, "/admit")
		admit.body, admit.idempotencyKey = api.AdmitRequest{Ticket: seats.Tickets[0].Ticket}, "admit-"+name
		st.do(admit)
	case 1:
		st.do(request{method: "DELETE", path: inFleet(churnFleet, "/reservations/"+seats.ID)})
	case 2:
		st.do(onRoom("DELETE", churnFleet, name, "/seats/"+party[0]))
	case 3:
		report.Players = party[:2]
		beat()
	}
	for _, player := range []string{party[1], name + "-host", name + "-stranger"} {
		st.do(onRoom("DELETE", churnFleet, name, "/players/"+player))
	}

	// A room that is not ended here goes silent, with what it holds.
	switch n % 7 {
	case 0:
		report.Phase, report.Result = api.PhaseEnded, []byte(`{"winner":"`+party[0]+`"}`)
		beat()
	case 1:
		st.do(onRoom("DELETE", churnFleet, name, ""))
		report.Phase = api.PhaseEnded
		beat()
	case 2:
		st.do(onRoom("DELETE", churnFleet, name, ""))
	case 3:
		report.Session = "second"
		beat()
	case 4:
		drain := onRoom("POST", churnFleet, name, "/drain")
		drain.body = api.RoomDrain{ClosesInMS: ms(time.Second)}
		st.do(drain)
	case 5:
		report.Phase, report.Players = api.PhaseSelfClosed, []string{}
		beat()
	}
}

func (c *churn) hostedRoom(n int) {
	st, name := &steps{c: c, front: n}, fmt.Sprint("hosted-", n)
	defer st.count(&c.hosted)
	connect := onRoom("GET", hostedFleet, name, "/connection?wait_ms=20000")
	st.do(request{method: "POST", path: inFleet(hostedFleet, "/rooms"), body: api.RoomRequest{Region: region, Name: name}, idempotencyKey: name})
	process := decode[api.Connection](st.do(connect)).Process
	st.do(reservationOf(hostedFleet, api.ReservationRequest{Room: name, Players: []string{name + "-a"}}))
	st.do(request{method: "GET", path: inFleet(hostedFleet, "/processes/"+process+"/logs")})
	switch n % 3 {
	case 0:
		st.do(request{method: "DELETE", path: inFleet(hostedFleet, "/processes/"+process)})
		return
	case 1:
		st.do(onRoom("POST", hostedFleet, name, "/suspend"))
		st.do(connect)
	}
	st.do(onRoom("DELETE", hostedFleet, name, ""))
}

// stream follows the events from now on, and hangs up without a word.
func (c *churn) stream(n int) {
	ctx, drop := context.WithTimeout(c.s.ctx, 500*time.Millisecond)
	defer drop()
	heard := false
	for _, err := range c.s.client(n%2).Events(ctx, churnFleet, fmt.Sprint(time.Now().UnixMilli(), "-0")) {
		if heard = err == nil; !heard {
			c.s.t.Errorf("a stream was refused: %v", err)
		}
	}
	if heard {
		c.streams.Add(1)
	}
	<-ctx.Done()
}

// operator browses with a key that is made for the occasion.
func (c *churn) operator(n int) {
	st := &steps{c: c, front: n}
	key := decode[api.Key](st.do(request{method: "POST", path: "/v1/keys", body: api.KeyRequest{Name: fmt.Sprint("guest-", n), Role: api.RoleViewer}}))
	st.do(request{method: "GET", path: "/v1/envs/dev/" + []string{"rooms", "players", "summary"}[n%3], key: key.Key})
	st.do(request{method: "DELETE", path: "/v1/keys/" + key.ID})
}
