package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// beatTimeout bounds a beat, so that a connection that hangs leaves time for another try, and
// bounds all the tries to report the end.
const beatTimeout = 5 * time.Second

// checkAccess returns why usher would refuse every beat. An outage is no such reason: it must not stop a match.
func (r *room) checkAccess(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	_, err := r.Client.Beat(ctx, r.Fleet, api.Beat{Instance: r.instance, Region: r.Region})
	if kind := kindOf(err); err == nil || kind == api.ErrUnavailable || kind == api.ErrRateLimited || kind == api.ErrInternal {
		return nil
	}
	return fmt.Errorf("the server was not started, since usher would not list it: %w", err)
}

// beat sends one report and obeys the answer. It tells of each kind of failure once.
func (r *room) beat(ctx context.Context, now state) error {
	first := r.seq == 0
	report := api.Report{
		Capacity: r.Capacity, Phase: now.phase, KeepSeats: !now.counted,
		Connect: api.Connect{Host: r.PublicHost, Port: r.Port, Transport: string(r.Transport)},
	}
	if now.counted {
		report.PlayerCount = &now.players
	}
	reply, err := r.send(ctx, report)
	if ctx.Err() != nil {
		return err
	}
	failure := kindOf(err)
	switch {
	case err != nil && failure != r.failure:
		r.Log.Warn().Err(err).Msg("a beat failed and will be tried again; the server keeps running")
	case err == nil && (first || r.failure != ""):
		r.Log.Info().Str("fleet", r.Fleet).Str("room", r.Room).Str("host", r.PublicHost).Int("port", r.Port).Msg("usher knows the room")
	}
	r.failure = failure
	if reply.NextBeatMS > 0 {
		r.interval = time.Duration(reply.NextBeatMS) * time.Millisecond
	}
	for _, command := range reply.Commands {
		r.obey(command)
	}
	if err == nil && r.KickInput != "" {
		r.kick(reply.Commands)
	}
	return err
}

func (r *room) kick(commands []api.Command) {
	kicked := map[string]bool{}
	for _, command := range commands {
		if kicked[command.Player] = command.Do == api.DoKick; command.Do != api.DoKick || r.kicked[command.Player] {
			continue
		}
		line, err := console.KickLine(r.KickInput, command.Player)
		if err == nil {
			err = r.console.say(line)
		}
		if err != nil {
			r.Log.Warn().Err(err).Msg("a player who was removed is not kicked")
		}
	}
	r.kicked = kicked
}

// obey does what can be done from outside a server.
func (r *room) obey(command api.Command) {
	switch command.Do {
	case api.DoClose:
		if !r.closing {
			r.Log.Info().Str("reason", command.Reason).Msg("usher has closed the room; stopping the server")
			r.closing = true
			close(r.closed)
		}
	case api.DoDrain:
		r.draining = true
	case api.DoUndrain:
		r.draining = false
	}
}

func (r *room) end(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	for {
		_, err := r.send(ctx, api.Report{Phase: api.PhaseEnded})
		if err == nil {
			return
		}
		if !isOutage(err) || !wait.For(ctx, lookEvery) {
			r.Log.Warn().Err(err).Msg("usher has not taken the room's end, and will find it silent")
			return
		}
	}
}

// send takes a refusal of the room as an error too.
func (r *room) send(ctx context.Context, report api.Report) (api.BeatReply, error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	r.seq++
	report.Name, report.Session = r.Room, r.session
	reply, err := r.Client.Beat(ctx, r.Fleet, api.Beat{Instance: r.instance, Region: r.Region, Seq: r.seq, Rooms: []api.Report{report}})
	if err == nil && len(reply.Errors) > 0 {
		err = &api.Error{Code: reply.Errors[0].Code, Message: reply.Errors[0].Message}
	}
	return reply, err
}

// kindOf counts every way of not reaching usher as the same outage.
func kindOf(err error) api.Code {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code
	} else if err != nil {
		return api.ErrUnavailable
	}
	return ""
}

func isOutage(err error) bool { return kindOf(err) == api.ErrUnavailable }
