package agent

import (
	"archive/tar"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// guarded is a value that a test shares with the agent.
type guarded[T any] struct {
	mu    sync.Mutex
	value T
}

func (g *guarded[T]) get() T {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.value
}

func (g *guarded[T]) set(value T) { g.update(func(old *T) { *old = value }) }

func (g *guarded[T]) update(change func(*T)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.value)
}

// fakeRuntime outlives agents, as real game servers do.
type fakeRuntime struct {
	started  guarded[[]*fakeProcess]
	starting guarded[func(context.Context) error]
	adoptErr guarded[error]
}

func (r *fakeRuntime) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	if hook := r.starting.get(); hook != nil {
		if err := hook(ctx); err != nil {
			return nil, err
		}
	}
	p := &fakeProcess{spec: spec, ended: make(chan struct{})}
	r.started.update(func(all *[]*fakeProcess) { *all = append(*all, p) })
	return p, nil
}

func (r *fakeRuntime) Adopt(_ context.Context, spec runner.Spec) (runner.Process, error) {
	if err := r.adoptErr.get(); err != nil {
		return nil, err
	}
	if p := r.find(spec.ID); p != nil && !p.gone.get() {
		return p, nil
	}
	return nil, runner.ErrGone
}

func (r *fakeRuntime) WorkDir(context.Context, runner.Spec) (string, error) { return "/work", nil }

func (r *fakeRuntime) find(id string) *fakeProcess {
	all := r.started.get()
	if i := slices.IndexFunc(all, func(p *fakeProcess) bool { return p.spec.ID == id }); i >= 0 {
		return all[i]
	}
	return nil
}

type fakeProcess struct {
	spec               runner.Spec
	status             guarded[runner.PortStatus]
	lookErr, removeErr guarded[error]
	graces             guarded[[]time.Duration]
	gone               guarded[bool]
	code               int
	ended              chan struct{}
	// world is the one file that it has under any path.
	world guarded[string]
}

func (p *fakeProcess) exit(code int) {
	p.code = code
	close(p.ended)
}

func (p *fakeProcess) Look() (runner.PortStatus, error) { return p.status.get(), p.lookErr.get() }

func (p *fakeProcess) Root() runner.Root { return runner.Root{} }

func (p *fakeProcess) Origin() runner.Origin { return runner.Origin{} }

func (p *fakeProcess) Input(context.Context, string) error { return runner.ErrNoInput }

func (p *fakeProcess) Files(_ context.Context, path string, each func(*tar.Header, io.Reader) error) error {
	world := p.world.get()
	return each(&tar.Header{Typeflag: tar.TypeReg, Name: path, Size: int64(len(world))}, strings.NewReader(world))
}

func (p *fakeProcess) Stop(grace time.Duration) {
	p.graces.update(func(all *[]time.Duration) { *all = append(*all, grace) })
}

func (p *fakeProcess) Wait(ctx context.Context) (runner.Exit, error) {
	select {
	case <-p.ended:
		return runner.Exit{Code: p.code}, nil
	case <-ctx.Done():
		return runner.Exit{}, ctx.Err()
	}
}

func (p *fakeProcess) Remove(context.Context) error {
	err := p.removeErr.get()
	p.gone.set(err == nil)
	return err
}
