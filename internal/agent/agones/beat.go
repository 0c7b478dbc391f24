package agones

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/agent/beater"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// leastGap bounds the beats of a server that changes all the time.
	leastGap = 50 * time.Millisecond
	// lookEvery is how soon a missed Health shows.
	lookEvery = time.Second
)

// KeepBeating beats from when the server is ready until ctx ends. It then delivers an end that usher has yet to hear of.
func (s *Server) KeepBeating(ctx context.Context, usher *beater.Beater) {
	var commanded <-chan struct{}
	var sent []api.Report
	for ctx.Err() == nil {
		// A server that hangs is reported as closed, and then no more.
		reports, started, hangs := s.reports()
		pause := lookEvery
		if started && (!reflect.DeepEqual(reports, sent) || !hangs && !time.Now().Before(usher.Due)) {
			s.beat(ctx, usher, reports)
			if sent = reports; commanded == nil {
				commanded = usher.Follow(ctx)
			}
			wait.For(ctx, leastGap)
		}
		if started && !hangs {
			pause = min(pause, time.Until(usher.Due))
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-s.news:
		case <-s.recheck:
			usher.Due = time.Now()
		case <-commanded:
			usher.Due = time.Now()
		}
	}
	s.mu.Lock()
	if s.config.External != nil && s.state.Stage != Scheduled {
		s.endMatch(api.PhaseEnded)
	}
	last := s.state.Last
	s.mu.Unlock()
	if last != nil {
		usher.End(ctx, *last)
	}
}

// BeatSoon is for when usher may have a command that only the reply to a beat brings.
func (s *Server) BeatSoon() { wait.Wake(s.recheck) }

func (s *Server) reports() (reports []api.Report, started, hangs bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	room := s.state.Room
	if last := s.state.Last; last != nil {
		return []api.Report{*last}, true, false
	} else if room == nil {
		return nil, s.state.Stage != Scheduled, s.hangs()
	}
	// Until the server lists a player, nobody can tell that a seat is unused.
	report := api.Report{
		Name: room.Name, Session: room.Session, Private: room.Private, Teams: room.Teams, Attributes: s.state.Labels, KeepSeats: !s.state.Tracks,
	}
	if len(room.Teams) == 0 {
		report.Capacity = s.seats()
	}
	if s.state.Tracks {
		report.Players = append([]string{}, s.state.Players...)
	}
	external := s.config.External
	if external != nil {
		report.Connect = external.Connect
	}
	if s.state.Stage == Reserved || s.hangs() || external != nil && external.Leaving() {
		report.Phase = api.PhaseSelfClosed
	} else if s.draining {
		report.Phase = api.PhaseDraining
	}
	return []api.Report{report}, s.state.Stage != Scheduled, s.hangs()
}

// beat sends the reports, and shows the server what the reply says.
func (s *Server) beat(ctx context.Context, usher *beater.Beater, reports []api.Report) {
	commands, err := usher.Beat(ctx, reports...)
	if len(reports) == 0 || beater.IsPassing(err) {
		return
	}
	external, session := s.config.External, reports[0].Session
	isLast := reports[0].Phase == api.PhaseEnded || reports[0].Phase == api.PhaseSuspended
	if external != nil && err == nil && !isLast {
		external.Obey(commands)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.publish()
	if isLast {
		s.state.Last = nil
		if wait.Wake(s.Changed); external != nil && s.state.Stage != Shutdown {
			s.place(external.NewRoom())
		}
	} else if room := s.state.Room; err == nil && room != nil && room.Session == session {
		s.kicks, s.draining = nil, usher.Draining
		for _, command := range commands {
			s.obey(command)
		}
		slices.Sort(s.kicks)
	}
}

// obey needs the lock. Agones deletes a server with no word to it but SIGTERM, so an end is confirmed at once.
func (s *Server) obey(command api.Command) {
	switch command.Do {
	case api.DoKick:
		s.kicks = append(s.kicks, command.Player)
	case api.DoClose, api.DoSuspend:
		phase := api.PhaseEnded
		if command.Do == api.DoSuspend {
			phase = api.PhaseSuspended
		}
		s.state.DeletedAt = time.Now()
		s.enter(Shutdown)
		s.endMatch(phase)
	}
}
