package agones

import (
	"encoding/json"
	"time"

	"connectrpc.com/connect"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Stage is what Agones calls a game server's state.
type Stage string

// The stages.
const (
	Scheduled Stage = "Scheduled"
	Ready     Stage = "Ready"
	Reserved  Stage = "Reserved"
	Allocated Stage = "Allocated"
	Shutdown  Stage = "Shutdown"
)

const (
	// A server may miss this many pings, a period apart. Both are Agones's defaults.
	healthPeriod, healthFailures = 5 * time.Second, 3
	// repeatsWithin is how long after an allocation a Ready is a repeat. Unreal's plugin sends one of its own 5 s after the start.
	repeatsWithin = 10 * time.Second
)

// Status is what an agent must know of a server.
type Status struct {
	// Ready stays set. Withheld says that it has no room, and wants none just now. Done says that it has no room, and never will.
	Ready, Withheld, Done bool
}

// Status sums a state up.
func (s *State) Status() Status {
	empty := s.Room == nil && s.Over == ""
	return Status{
		Ready:    s.Stage != "" && s.Stage != Scheduled && (s.Stage != Shutdown || !s.AllocatedAt.IsZero()),
		Withheld: empty && (s.Stage == Reserved || s.Stage == Allocated || s.Stage == Shutdown),
		Done:     empty && s.Stage == Shutdown,
	}
}

// ShutDown is closed when the server has called Shutdown, or its room was closed.
func (s *Server) ShutDown() <-chan struct{} { return s.shutDown }

// Place gives a server its room, or that room's update.
func (s *Server) Place(room api.HostedRoom) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place(room)
}

func (s *Server) ping() {
	s.mu.Lock()
	defer s.mu.Unlock()
	hung := s.hangs()
	if s.pingedAt = time.Now(); hung {
		s.publish()
	}
}

// What follows needs the lock.

func (s *Server) place(room api.HostedRoom) {
	if room.Session == s.state.Over {
		return
	}
	switch s.state.Room = &room; s.state.Stage {
	case Ready:
		s.enter(Allocated)
	case Shutdown:
		s.endMatch(api.PhaseEnded)
	}
	s.publish()
}

// enter shows each stage by itself, so that a watcher sees Ready before Allocated.
func (s *Server) enter(stage Stage) {
	if s.state.Stage == Shutdown {
		return
	}
	switch s.state.Stage, s.state.ReservedUntil = stage, (time.Time{}); stage {
	case Allocated:
		s.state.AllocatedAt = time.Now()
	case Shutdown:
		close(s.shutDown)
	}
	s.publish()
	if stage == Ready && s.state.Room != nil {
		s.enter(Allocated)
	}
}

// endMatch lets go of the room, if there is one.
func (s *Server) endMatch(phase api.Phase) {
	room := s.state.Room
	if room == nil {
		return
	}
	last := &api.Report{Name: room.Name, Session: room.Session, Phase: phase, Capacity: room.Capacity}
	if result, has := s.state.Annotations[resultAnnotation]; has && phase == api.PhaseEnded {
		last.Result = resultOf(result)
	}
	delete(s.state.Annotations, resultAnnotation)
	s.state.Room, s.state.Last, s.state.Over, s.kicks = nil, last, room.Session, nil
	wait.Wake(s.news)
}

// resultOf takes an annotation as JSON if it is, and else as text.
func resultOf(annotation string) json.RawMessage {
	if json.Valid([]byte(annotation)) {
		return json.RawMessage(annotation)
	}
	text, _ := json.Marshal(annotation) // any string can be
	return text
}

// ready ends a match too, since that is how a server offers itself for the next one.
func (s *Server) ready(*pb.Empty) (*pb.Empty, error) {
	if s.state.Stage == Allocated && s.state.Room != nil {
		if time.Since(s.state.AllocatedAt) < repeatsWithin {
			return new(pb.Empty), nil
		}
		s.endMatch(api.PhaseEnded)
	}
	s.enter(Ready)
	return new(pb.Empty), nil
}

func (s *Server) allocate(*pb.Empty) (*pb.Empty, error) {
	s.enter(Allocated)
	return new(pb.Empty), nil
}

func (s *Server) reserve(in *pb.Seconds) (*pb.Empty, error) {
	if err := limits.CheckRange(in.Seconds, 0, limits.MaxDurationMS/1000); err != nil {
		return nil, refuse(connect.CodeInvalidArgument, "seconds: %v", err)
	}
	if s.enter(Reserved); s.state.Stage == Reserved && in.Seconds > 0 {
		s.state.ReservedUntil = time.Now().Add(time.Duration(in.Seconds) * time.Second)
		s.endReservationWhenDue()
		wait.Wake(s.Changed)
	}
	return new(pb.Empty), nil
}

func (s *Server) endReservationWhenDue() {
	until := s.state.ReservedUntil
	if until.IsZero() {
		return
	}
	time.AfterFunc(time.Until(until), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.state.ReservedUntil.Equal(until) {
			s.enter(Ready)
		}
	})
}

func (s *Server) shutdown(*pb.Empty) (*pb.Empty, error) {
	s.enter(Shutdown)
	s.endMatch(api.PhaseEnded)
	return new(pb.Empty), nil
}

// hangs is never true of a server that sends no Health, as one does whose checks were disabled.
func (s *Server) hangs() bool {
	return !s.pingedAt.IsZero() && time.Since(s.pingedAt) > healthFailures*healthPeriod
}
