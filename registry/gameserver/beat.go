package gameserver

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// beat reports every room once.
func (s *Server) beat(ctx context.Context, p *pace) (failure error) {
	for part, size := range s.parts() {
		p.seq++
		reply, err := s.send(ctx, p.seq, part, size)
		if err == nil {
			s.takeReply(part, reply)
			if reply.NextBeatMS > 0 {
				p.interval = time.Duration(reply.NextBeatMS) * time.Millisecond
			}
			continue
		}
		// One room too large for any beat must not silence the others. After any other failure the
		// rest wait, because a new session that overtook the end of the last would void its result.
		if failure = err; !isMalformed(err) || len(part) == 0 || part[0].room == nil {
			break
		}
	}
	if ctx.Err() == nil {
		s.noteFailure(failure)
	}
	return failure
}

// isMalformed reports whether usher is up, and refused a beat for what was in it.
func isMalformed(err error) bool {
	return errors.Is(err, api.ErrTooLarge) || errors.Is(err, api.ErrInvalidRequest)
}

// parts returns what to send: the ends that wait, oldest first, and then the live rooms.
func (s *Server) parts() iter.Seq2[[]*report, int] {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.changed: // this beat carries the change
	default:
	}
	reports := slices.Grow(slices.Clone(s.ends.reports), len(s.rooms))
	for _, room := range s.rooms {
		reports = append(reports, room.report())
	}
	if len(reports) == 0 && s.Hosted() && !s.closed {
		// An empty beat says that the process takes commands, and its reply may open a room.
		return func(yield func([]*report, int) bool) { yield(nil, 0) }
	}
	return split(reports)
}

func (s *Server) send(ctx context.Context, seq uint64, part []*report, size int) (api.BeatReply, error) {
	// A connection that hangs is given up in time for another try before the rooms are stale.
	const patience, slowestBytesPerSecond = 5 * time.Second, 128 << 10
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(size/slowestBytesPerSecond)*time.Second)
	defer cancel()
	beat := api.Beat{Instance: s.options.Instance, Region: s.options.Region, Seq: seq, Rooms: make([]api.Report, len(part))}
	for i, sent := range part {
		beat.Rooms[i] = sent.Report
	}
	return s.client.Beat(ctx, s.options.Fleet, beat)
}

func (s *Server) takeReply(part []*report, reply api.BeatReply) {
	commands := map[match][]api.Command{}
	for _, command := range reply.Commands {
		key := match{command.Room, command.Session}
		commands[key] = append(commands[key], command)
	}
	refusals := map[string]*api.Error{}
	for _, refused := range reply.Errors {
		refusals[refused.Room] = &api.Error{Code: refused.Code, Message: refused.Message}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sent := range part {
		room, refusal := sent.room, refusals[sent.Name]
		switch {
		case room == nil:
			s.ends.remove(sent)
			// A refusal names no session. If the name has a live room again, it is told as that room's.
			if refusal != nil && s.rooms[sent.Name] == nil {
				s.tell(fmt.Errorf("the end of room %q was refused: %w", sent.Name, refusal))
			}
		case s.rooms[sent.Name] != room: // it has gone meanwhile
		default:
			if refusal == nil {
				room.obey(sent.Phase, commands[match{sent.Name, sent.Session}])
			} else if room.refusal == nil || room.refusal.Code != refusal.Code {
				s.tell(fmt.Errorf("room %q was refused: %w", sent.Name, refusal))
			}
			room.refusal = refusal
			room.markAnswered()
			s.beginListening.Do(func() { close(s.known) })
		}
	}
	if s.Hosted() {
		s.takeOpenings(part, reply.Commands)
	}
	for _, warning := range reply.Warnings {
		s.noteWarning(warning)
	}
}

// numbers are what differs when a warning comes again: a room's position, or a count.
var numbers = regexp.MustCompile(`\d+`)

func (s *Server) noteWarning(warning string) {
	const most = 100
	if kind := numbers.ReplaceAllString(warning, ""); !s.warned[kind] && len(s.warned) < most {
		s.warned[kind] = true
		s.tell(fmt.Errorf("a beat was taken with a warning: %s", warning))
	}
}

func (s *Server) noteFailure(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure != nil && (s.failure == nil || codeOf(s.failure) != codeOf(failure)) {
		s.tell(fmt.Errorf("a beat failed, and will be tried again: %w", failure))
	}
	s.failure = failure
}

// codeOf counts every way of not reaching usher as the same outage.
func codeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	}
	return api.ErrUnavailable
}
