package gameserver

import (
	"context"
	"fmt"

	"github.com/usher-rooms/usher/registry/api"
)

// orders is what a room remembers of usher's commands, which repeat until a beat shows them done.
type orders struct {
	closeTold bool
	// drainTold is the drain that the game believes to be in force.
	drainTold *api.Drain
	// confirmDrain makes an open room report itself as draining.
	confirmDrain bool
}

// listen takes commands as they come, until ctx ends. Only the reply to a beat can tell what its report has made
// moot, so all but kicks and closes wait for an early one.
func (s *Server) listen(ctx context.Context) {
	select {
	case <-s.known:
	case <-ctx.Done():
		return
	}
	for commands := range s.client.FollowCommands(ctx, s.options.Fleet, s.options.Instance) {
		s.mu.Lock()
		for _, command := range commands {
			switch room := s.rooms[command.Room]; {
			case room == nil || room.session != command.Session:
			case command.Do == api.DoKick:
				room.onKick(command.Player)
			case command.Do == api.DoClose:
				room.onClose(command.Reason)
			default:
				s.wake()
			}
		}
		s.mu.Unlock()
	}
}

func (r *Room) reportedPhase() api.Phase {
	if r.phase == api.PhaseOpen && r.orders.confirmDrain {
		return api.PhaseDraining
	}
	return r.phase
}

// obey takes all the commands that answered a report in this phase. It needs the server's lock.
func (r *Room) obey(reported api.Phase, commands []api.Command) {
	var drain *api.Drain
	undrain := false
	for _, command := range commands {
		switch command.Do {
		case api.DoClose:
			r.onClose(command.Reason)
		case api.DoSuspend:
			r.onSuspend()
		case api.DoKick:
			r.onKick(command.Player)
		case api.DoDrain:
			if drain = command.Drain; drain == nil {
				drain = new(api.Drain)
			}
		case api.DoUndrain:
			undrain = true
		}
	}

	before, told := r.reportedPhase(), r.orders.drainTold
	switch {
	case r.orders.closeTold, r.saved != nil:
		// A close or a suspend makes any drain moot, so its absence says nothing.
	case drain != nil:
		r.onDrain(*drain)
	case told == nil:
	case undrain, reported == api.PhaseOpen, reported == api.PhaseSelfClosed && told.ClosesInMS != nil:
		// In the last two cases usher would have repeated a drain that was still in force.
		r.onUndrain()
	case reported != api.PhaseDraining:
		// The drain may be undone unseen. If the game reopens the room, usher says whether it holds.
		r.orders.confirmDrain = false
	}
	if r.reportedPhase() != before {
		r.touch()
	}
}

func (r *Room) onClose(reason string) {
	// A room that is being saved is about to go anyway.
	if r.orders.closeTold || r.saved != nil {
		return
	}
	r.orders.closeTold = true
	if callback := r.server.options.OnClose; callback != nil {
		r.call(func() { callback(r, reason) })
	} else {
		r.end(nil)
	}
}

func (r *Room) onKick(player string) {
	if told, listed := r.players[player]; told || !listed {
		return
	}
	r.players[player] = true
	if callback := r.server.options.OnKick; callback != nil {
		r.call(func() { callback(r, player) })
	} else {
		// To stop listing a player who is still connected would sell their seat twice.
		r.server.tell(fmt.Errorf("room %q: %q was kicked, but stays connected; set Options.OnKick", r.name, player))
	}
}

func (r *Room) onDrain(drain api.Drain) {
	told := r.orders.drainTold
	r.orders.drainTold, r.orders.confirmDrain = &drain, true
	repeated := told != nil && told.Cause == drain.Cause && (told.ClosesInMS == nil) == (drain.ClosesInMS == nil)
	if callback := r.server.options.OnDrain; callback != nil && !repeated {
		r.call(func() { callback(r, drain) })
	}
}

func (r *Room) onUndrain() {
	r.orders.drainTold, r.orders.confirmDrain = nil, false
	if callback := r.server.options.OnUndrain; callback != nil {
		r.call(func() { callback(r) })
	}
}

// call queues a callback, which is dropped if the room ends before its turn.
func (r *Room) call(callback func()) {
	r.server.callbacks.add(func() {
		if !r.hasEnded() {
			callback()
		}
	})
}
