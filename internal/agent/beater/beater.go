// Package beater beats for the one room of a server that does not beat itself.
package beater

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	// timeout bounds a beat, so that a connection that hangs leaves time for another try, and
	// bounds all the tries to report the end.
	timeout = 5 * time.Second
	// defaultInterval holds until usher names one.
	defaultInterval = 5 * time.Second
	retryAfter      = 500 * time.Millisecond
)

// Beater is for one goroutine.
type Beater struct {
	Client                  *client.Client
	Fleet, Instance, Region string
	Log                     zerolog.Logger
	// Seq is that of the last beat.
	Seq uint64
	// Due is when the next beat must go.
	Due time.Time
	// Draining asks for the phase that confirms a drain.
	Draining bool

	interval time.Duration
	// failure is the kind of the last beat's failure, and "" if it was taken.
	failure api.Code
	known   bool
}

// CheckAccess returns why usher would refuse every beat. An outage is no such reason: it must not stop a match.
func (b *Beater) CheckAccess(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := b.Client.Beat(ctx, b.Fleet, api.Beat{Instance: b.Instance, Region: b.Region})
	if err == nil || IsPassing(err) {
		return nil
	}
	return fmt.Errorf("the server was not started, since usher would not list it: %w", err)
}

// Beat sends a report, or none, and returns the commands for it. It tells of each kind of failure once.
func (b *Beater) Beat(ctx context.Context, reports ...api.Report) ([]api.Command, error) {
	began := time.Now()
	reply, err := b.send(ctx, reports)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if reply.NextBeatMS > 0 {
		b.interval = time.Duration(reply.NextBeatMS) * time.Millisecond
	}
	interval, failure := cmp.Or(b.interval, defaultInterval), kindOf(err)
	if b.Due = began.Add(interval); failure == api.ErrUnavailable {
		b.Due = time.Now().Add(min(retryAfter, interval))
	}
	if err != nil && failure != b.failure {
		b.Log.Warn().Err(err).Msg("a beat failed and will be tried again; the server keeps running")
	}
	if b.failure = failure; err != nil || len(reports) == 0 {
		b.known = false
		return nil, err
	}
	room := reports[0]
	if !b.known {
		b.known = true
		b.Log.Info().Str("fleet", b.Fleet).Str("room", room.Name).Str("host", room.Connect.Host).Int("port", room.Connect.Port).Msg("usher knows the room")
	}
	told := func(do api.Action) bool {
		return slices.ContainsFunc(reply.Commands, func(c api.Command) bool { return c.Do == do })
	}
	b.Draining = told(api.DoDrain) || room.Phase == api.PhaseDraining && !told(api.DoUndrain)
	return reply.Commands, nil
}

// Follow signals that there is a new command, which the reply to a beat then has.
func (b *Beater) Follow(ctx context.Context) <-chan struct{} {
	commanded := make(chan struct{}, 1)
	go func() {
		for range b.Client.FollowCommands(ctx, b.Fleet, b.Instance) {
			wait.Wake(commanded)
		}
	}()
	return commanded
}

// End sends a room's last report, through a short outage too. ctx may have ended.
func (b *Beater) End(ctx context.Context, last api.Report) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	for {
		_, err := b.send(ctx, []api.Report{last})
		if err == nil {
			return
		}
		if !IsPassing(err) || !wait.For(ctx, retryAfter) {
			b.Log.Warn().Err(err).Msg("usher has not taken the room's end, and will find it silent")
			return
		}
	}
}

// send takes a refusal of the room as an error too.
func (b *Beater) send(ctx context.Context, reports []api.Report) (api.BeatReply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	b.Seq++
	reply, err := b.Client.Beat(ctx, b.Fleet, api.Beat{Instance: b.Instance, Region: b.Region, Seq: b.Seq, Rooms: reports})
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

// IsPassing reports whether the same beat may be taken later.
func IsPassing(err error) bool {
	kind := kindOf(err)
	return kind == api.ErrUnavailable || kind == api.ErrRateLimited || kind == api.ErrInternal
}
