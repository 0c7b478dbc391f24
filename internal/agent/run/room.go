package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/agent/beater"
	"github.com/usher-rooms/usher/internal/agent/query"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	bindPoll = 20 * time.Millisecond
	// lookEvery is how soon a change is reported.
	lookEvery = 500 * time.Millisecond
	// slowBind is when a server that has not bound its port is worth a warning.
	slowBind = 30 * time.Second
	// blindFor is how long the watching may fail before the room is reported without it.
	blindFor = 2 * time.Second
	// hangsAfter is how long a query may go unanswered before the beats pause.
	hangsAfter = 5 * time.Second
)

// room is the server as usher is told of it. Other goroutines use only closed, stop, leaving and console.
type room struct {
	Options
	usher   *beater.Beater
	session string
	// closed is closed by stop, when the server is to be stopped.
	closed chan struct{}
	stop   func()
	// leaving is set once this process has had a SIGTERM.
	leaving atomic.Bool
	console *serverConsole

	// kicked has the players of the last reply's commands, which repeat.
	kicked  map[string]bool
	closing bool
}

// state is what changes from one report to another.
type state struct {
	phase   api.Phase
	players int
	// counted is false where players cannot be seen: over UDP with no query, and where the port cannot be watched.
	counted bool
}

func newRoom(o Options, host string) *room {
	closed := make(chan struct{})
	return &room{
		Options: o, session: newSession(), closed: closed, stop: sync.OnceFunc(func() { close(closed) }),
		usher: &beater.Beater{Client: o.Client, Fleet: o.Fleet, Instance: fmt.Sprintf("%s:%d", host, o.Port), Region: o.Region, Log: o.Log},
	}
}

func newSession() string { return rand.Text()[:16] }

// run beats from when the server is ready until ctx ends, and then reports the room's end.
func (r *room) run(ctx context.Context, pid int) {
	watcher := watch.Tree(pid, []runner.Port{{Public: r.Port, Inside: r.Port, Transport: r.Transport}})
	defer watcher.Close()
	if !r.awaitBind(ctx, watcher) {
		return
	}
	if !r.console.saysReady() {
		r.Log.Info().Msg("the server has bound its port; the room is reported once a line of its output matches --ready-log")
	}
	for !r.console.saysReady() {
		if !wait.For(ctx, bindPoll) {
			return
		}
	}
	commanded := r.usher.Follow(ctx)
	var now, sent state
	var countedAt time.Time
	for ctx.Err() == nil {
		// When it cannot tell, the last count stands.
		if r.Query == "" || time.Since(countedAt) >= query.Every {
			if players, counted := r.count(ctx, watcher); counted {
				now.players, now.counted, countedAt = players, true, time.Now()
			}
		}
		// The room of a server that hangs goes stale.
		if r.Query != "" && time.Since(countedAt) > hangsAfter {
			sent, r.usher.Due = state{}, time.Now().Add(lookEvery)
		} else if now.phase = r.phase(); now != sent || !time.Now().Before(r.usher.Due) {
			r.beat(ctx, now)
			sent = now
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(lookEvery, time.Until(r.usher.Due))):
		case <-commanded:
			r.usher.Due = time.Now()
		}
	}
	r.usher.End(ctx, api.Report{Name: r.Room, Session: r.session, Phase: api.PhaseEnded})
}

func (r *room) count(ctx context.Context, watcher *watch.Watcher) (players int, counted bool) {
	if r.Query != "" {
		players, err := query.Players(ctx, r.Query, fmt.Sprint("127.0.0.1:", cmp.Or(r.QueryPort, r.Port)))
		return players, err == nil
	}
	status, err := watcher.Look()
	return min(status.Connections, limits.Capacity), err == nil && r.Transport != api.TransportUDP
}

func (r *room) phase() api.Phase {
	switch {
	case r.closing:
		return api.PhaseClosing
	case r.leaving.Load():
		return api.PhaseSelfClosed
	case r.usher.Draining:
		return api.PhaseDraining
	}
	return api.PhaseOpen
}

// awaitBind reports false if the server ended first.
func (r *room) awaitBind(ctx context.Context, watcher *watch.Watcher) bool {
	if err := watch.Supported(); err != nil {
		r.Log.Warn().Msgf("%v; the room is reported at once, and its seats stay taken until they are freed", err)
		return true
	}
	slow := time.After(slowBind)
	for lastSeen := time.Now(); wait.For(ctx, bindPoll); {
		switch status, err := watcher.Look(); {
		case status.Bound:
			return true
		case err == nil:
			lastSeen = time.Now()
		case time.Since(lastSeen) > blindFor:
			r.Log.Warn().Err(err).Msg("cannot tell whether the server has bound its port; reporting the room all the same")
			return true
		}
		select {
		case <-slow:
			r.Log.Warn().Msgf("the room is not reported until the server binds %s port %d; check --port and --transport, or give --agones if it has an Agones SDK", r.Transport, r.Port)
		default:
		}
	}
	return false
}
