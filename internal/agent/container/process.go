package container

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"golang.org/x/sync/semaphore"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// process is a container. The kernel says whether it runs; the engine only says how it ended.
type process struct {
	*Runtime
	spec runner.Spec
	id   string
	// waiting admits one Wait at a time, since Wait writes the log.
	waiting *semaphore.Weighted
	term    sync.Once
	// killed says that Stop has come to SIGKILL.
	killed atomic.Bool

	mu      sync.Mutex
	rec     record
	watcher *watch.Watcher
	// grace is the shortest that Stop has been given.
	grace *time.Duration
}

func (r *Runtime) process(spec runner.Spec, rec record) *process {
	return &process{Runtime: r, spec: spec, id: rec.Container, rec: rec, waiting: semaphore.NewWeighted(1)}
}

func (p *process) record() record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rec
}

// update changes the record. Only Wait calls it, so saves never overlap.
func (p *process) update(change func(*record)) {
	p.mu.Lock()
	change(&p.rec)
	p.mu.Unlock()
	if err := p.record().save(p.spec.Dir); err != nil {
		p.log.Warn().Err(err).Str("process", p.spec.ID).Msg("cannot save a container's record")
	}
}

func (p *process) Look() (runner.PortStatus, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watcher == nil {
		if !p.rec.alive() {
			return runner.PortStatus{}, errors.New("the container does not run")
		}
		p.watcher = watch.Namespace(p.rec.PID, p.spec.Ports)
	}
	return p.watcher.Look()
}

func (p *process) Root() runner.Root { return runner.Root{PID: p.record().PID} }

func (p *process) unwatch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watcher != nil {
		p.watcher.Close()
		p.watcher = nil
	}
}

func (p *process) Stop(grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.grace != nil && *p.grace <= grace {
		return
	}
	p.grace = &grace
	go func() {
		// The grace starts when the server has heard, however long the engine was away.
		p.term.Do(func() { p.askToStop(grace) })
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		rec := p.record()
		awaitEnd(ctx, rec.PID, rec.alive)
		if rec.alive() {
			p.killed.Store(true)
			p.signal("SIGKILL")
		}
		// If someone restarts the container, it can be stopped again.
		p.mu.Lock()
		defer p.mu.Unlock()
		p.grace = nil
	}()
}

// askToStop returns when the server has heard. Where the agent may not signal the container's
// processes itself, the engine signals the first.
func (p *process) askToStop(grace time.Duration) {
	if p.spec.StopInput != "" && p.Input(context.Background(), p.spec.StopInput) == nil {
		return
	}
	rec := p.record()
	name := cmp.Or(p.spec.StopSignal, rec.StopSignal, "SIGTERM")
	if rec.alive() && stopTree(rec, name, grace) != nil {
		p.signal(name)
	}
}

func (p *process) Origin() runner.Origin {
	rec := p.record()
	return runner.Origin{LogFrom: rec.LogFrom, ImageDigest: rec.ImageDigest}
}

func (p *process) Input(ctx context.Context, line string) error {
	if !p.record().Terminal {
		return runner.ErrNoInput
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	attached, err := p.engine.ContainerAttach(ctx, p.id, client.ContainerAttachOptions{Stream: true, Stdin: true})
	if err != nil {
		return err
	}
	defer attached.Close()
	if _, err = io.WriteString(attached.Conn, line+"\n"); err == nil {
		// An engine may drop what it has not read when the connection closes.
		_, _ = attached.CloseWrite(), attached.Conn.SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.Copy(io.Discard, attached.Reader)
	}
	return err
}

// signal returns when the engine has sent a signal, or the container has ended.
func (p *process) signal(name string) {
	for retry, warned := (wait.Backoff{}), false; p.record().alive(); {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		_, err := p.engine.ContainerKill(ctx, p.id, client.ContainerKillOptions{Signal: name})
		cancel()
		if err == nil {
			return
		}
		if !warned && p.record().alive() {
			warned = true
			p.log.Warn().Err(err).Str("process", p.spec.ID).Msgf("the container engine did not send %s; trying until it does", name)
		}
		retry.Pause(context.Background())
	}
}

func (p *process) Wait(ctx context.Context) (runner.Exit, error) {
	defer p.unwatch()
	if err := p.waiting.Acquire(ctx, 1); err != nil {
		return runner.Exit{}, err
	}
	defer p.waiting.Release(1)
	for retry := (wait.Backoff{}); ; {
		rec := p.record()
		if rec.Exit != nil {
			return *rec.Exit, nil
		}
		if rec.alive() {
			following, stop := context.WithCancel(ctx)
			var copying sync.WaitGroup
			copying.Go(func() { p.followOutput(following) })
			awaitEnd(ctx, rec.PID, rec.alive)
			stop()
			copying.Wait()
		}
		switch err := p.settle(ctx); {
		case errors.Is(err, runner.ErrGone):
			return runner.Exit{}, err
		case p.record().Exit == nil && !retry.Pause(ctx):
			return runner.Exit{}, ctx.Err()
		}
	}
}

// settle asks the engine about a container whose process has ended, and records what it learns.
func (p *process) settle(ctx context.Context) error {
	found, err := p.find(ctx, p.id)
	if err != nil {
		return err
	}
	if !ended(found) {
		// The engine has yet to notice, or someone has restarted the container.
		now, err := p.record().with(found)
		if err == nil {
			p.unwatch()
			p.update(func(rec *record) { *rec = now })
		}
		return err
	}
	if err := p.finishOutput(ctx); err != nil {
		return err
	}
	exit, err := p.exitOf(found)
	if err == nil {
		p.update(func(rec *record) { rec.Exit = &exit })
	}
	return err
}

func (p *process) Remove(ctx context.Context) error {
	p.unwatch()
	// One answer of "no such container" is not enough to leave it behind.
	err := retryBriefly(ctx, func() error { return p.delete(ctx, p.id) })
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
