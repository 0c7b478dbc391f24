//go:build linux

package hosting

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// game is the command of the example game as a plain process.
func game(flags ...string) []string {
	return append([]string{binary("examplegame"), "--bind", "127.0.0.1"}, flags...)
}

func (s *studio) deploy(wanted api.DeploymentRequest) api.Deployment {
	s.t.Helper()
	d, err := s.admin.Deploy(s.ctx, fleet, wanted)
	must.Do(s.t, err)
	return d
}

// create asks for a room, and does not wait for it.
func (s *studio) create(name string) api.Room {
	s.t.Helper()
	room, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Name: name})
	must.Do(s.t, err)
	return room
}

// connect wakes a room if need be, and returns it once it is active.
func (s *studio) connect(name string) api.Room {
	s.t.Helper()
	c, err := s.admin.Connection(s.ctx, fleet, name, time.Minute)
	must.Do(s.t, err)
	room := s.room(name)
	if c.Status != api.StatusActive || c.Host != room.Connect.Host || c.Port != room.Connect.Port {
		s.t.Fatalf("the connection is %s, of the room %s", show(c), show(room))
	}
	return room
}

// open makes a room, and returns it once it is active.
func (s *studio) open(name string) api.Room {
	s.t.Helper()
	return s.connect(s.create(name).Name)
}

// ticket reserves a seat in a room.
func (s *studio) ticket(room, player string) string {
	s.t.Helper()
	seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Room: room, Players: []string{player}})
	must.Do(s.t, err)
	return seats.Tickets[0].Ticket
}

func (s *studio) room(name string) api.Room {
	s.t.Helper()
	room, err := s.admin.Room(s.ctx, fleet, name)
	must.Do(s.t, err)
	return room
}

func (s *studio) process(id string) api.Process {
	s.t.Helper()
	p, err := s.admin.Process(s.ctx, fleet, id)
	must.Do(s.t, err)
	return p
}

// processes takes a status, "live", or "" for all.
func (s *studio) processes(status string) (all []api.Process) {
	s.t.Helper()
	for p, err := range s.admin.Processes(s.ctx, fleet, api.ProcessesQuery{Status: status}) {
		must.Do(s.t, err)
		all = append(all, p)
	}
	return all
}

// await reads until the answer is as wanted, and shows the last one if that never happens.
func await[T any](s *studio, what string, read func() (T, error), wanted func(T) bool) (found T) {
	s.t.Helper()
	var err error
	happened := false
	defer func() {
		if !happened {
			s.t.Logf("last seen: %s (%v)", show(found), err)
		}
	}()
	testenv.Eventually(s.t, what, func() bool {
		found, err = read()
		happened = err == nil && wanted(found)
		return happened
	})
	return found
}

func (s *studio) awaitRoom(name, what string, wanted func(api.Room) bool) api.Room {
	s.t.Helper()
	return await(s, what, func() (api.Room, error) { return s.admin.Room(s.ctx, fleet, name) }, wanted)
}

func (s *studio) awaitStatus(name string, status api.Status) api.Room {
	s.t.Helper()
	return s.awaitRoom(name, name+" to be "+string(status), func(r api.Room) bool { return r.Status == status })
}

func (s *studio) awaitProcess(id, what string, wanted func(api.Process) bool) api.Process {
	s.t.Helper()
	return await(s, what, func() (api.Process, error) { return s.admin.Process(s.ctx, fleet, id) }, wanted)
}

// awaitStop fails if the process stops for another reason.
func (s *studio) awaitStop(id string, reason api.StopReason) api.Process {
	s.t.Helper()
	p := s.awaitProcess(id, "the process to stop", func(p api.Process) bool { return p.Status == api.ProcessStopped })
	if p.StopReason == nil || *p.StopReason != reason {
		s.t.Fatalf("want a stop as %s: %s", reason, show(p))
	}
	return p
}

func (s *studio) events() (all []api.Event) {
	s.t.Helper()
	for after := ""; ; after = all[len(all)-1].ID {
		page, err := s.admin.EventPage(s.ctx, fleet, after, 500)
		must.Do(s.t, err)
		if all = append(all, page.Events...); len(page.Events) < 500 {
			return all
		}
	}
}

func (s *studio) awaitRemoval(room string) (found api.Event) {
	s.t.Helper()
	testenv.Eventually(s.t, "the removal of "+room, func() bool {
		return slices.ContainsFunc(s.events(), func(e api.Event) bool {
			found = e
			return e.Type == api.EventRoomRemoved && e.Room == room
		})
	})
	return found
}

func (s *studio) readLogs(via *client.Client, id string, q api.LogsQuery) (string, error) {
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
	defer cancel()
	stream, err := via.Logs(ctx, fleet, id, q)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	text, err := io.ReadAll(stream)
	return string(text), err
}

// awaitLog returns a process's output once it has a text.
func (s *studio) awaitLog(id, text string) string {
	s.t.Helper()
	return await(s, "the log to say "+text, func() (string, error) { return s.readLogs(s.admin, id, api.LogsQuery{}) },
		func(output string) bool { return strings.Contains(output, text) })
}
