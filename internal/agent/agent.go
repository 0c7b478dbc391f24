// Package agent runs game servers on one machine, as a front end orders.
//
// Two loops talk to usher: one polls for orders, and one reports. Each process has a
// goroutine that takes it from its grant to its end, and a record on disk from which
// the next agent goes on. Nothing here stops a game server unless it is told to.
package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/usher-rooms/usher/internal/agent/buildcache"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// Agent is a running agent.
type Agent struct {
	// ID is the machine's.
	ID string
	// Failed gets an error if usher, which was away at the start, refuses the agent's first report.
	Failed <-chan error

	config  Config
	log     zerolog.Logger
	folder  *folder
	usher   *frontEnd
	runtime runner.Runtime
	builds  *buildcache.Cache
	// pingPort is 0 without an echo.
	pingPort int
	// tls is nil without a certificate.
	tls *tls.Config

	ctx     context.Context
	cancel  context.CancelFunc
	tasks   sync.WaitGroup
	closers []io.Closer
	stopped sync.Once

	// reportDue wakes the report loop, and welcome is closed once usher has taken a report.
	reportDue signal
	welcome   chan struct{}
	// newlyWatched wakes the look loop for a process that needs a faster pace.
	newlyWatched signal
	// logOrders holds the IDs of the orders for logs that are being answered.
	logOrders map[string]bool
	logSlots  *semaphore.Weighted
	inputs    *lru.Cache[string, struct{}]
	// savingPorts keeps the writes of the ports file in order.
	savingPorts sync.Mutex

	// mu guards what follows, logOrders, and each process. It is not held while a record is written.
	mu        sync.Mutex
	processes map[string]*process
	ports     *portPool
	// behind has the plain ports behind TLS, and is nil without a certificate.
	behind *portPool
	// closing is set by StopAll.
	closing bool
}

// Start adopts the game servers that the data folder names, and begins to take orders. It fails
// if usher refuses the agent, but not if usher is away. ctx bounds the start alone.
func Start(ctx context.Context, config Config) (*Agent, error) {
	if err := watch.Supported(); err != nil {
		return nil, fmt.Errorf("an agent cannot run here: %w", err)
	}
	return start(ctx, config, newRuntime)
}

func start(ctx context.Context, config Config, makeRuntime runtimeMaker) (*Agent, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	failed := make(chan error, 1)
	a := &Agent{
		Failed: failed, config: config, log: config.Log, reportDue: newSignal(), newlyWatched: newSignal(), welcome: make(chan struct{}),
		logOrders: map[string]bool{}, logSlots: semaphore.NewWeighted(logsAtOnce), processes: map[string]*process{},
	}
	a.inputs, _ = lru.New[string, struct{}](inputsRemembered) // it fails only for a size below 1
	a.ctx, a.cancel = context.WithCancel(context.WithoutCancel(ctx))
	err := a.open(ctx, makeRuntime)
	if err == nil {
		err = a.begin(ctx, failed)
	}
	if err != nil {
		a.Stop()
		return nil, err
	}
	a.log.Info().Str("machine", a.ID).Str("region", a.config.Region).Str("runtime", string(a.config.Runtime)).
		Str("public_host", a.config.PublicHost).Str("ports", a.config.Ports).Str("data_dir", a.folder.root).
		Int("processes", a.Running()).Msg("the agent is running")
	return a, nil
}

// open takes what the agent needs of the machine.
func (a *Agent) open(ctx context.Context, makeRuntime runtimeMaker) (err error) {
	if err = a.config.fill(ctx); err != nil {
		return err
	}
	if a.folder, err = openFolder(a.config.DataDir); err != nil {
		return err
	}
	a.closers = append(a.closers, a.folder)
	a.ID = a.folder.machine.ID
	a.usher = newFrontEnd(a.config, a.folder.machine)
	a.closers = append(a.closers, a.usher)
	if err = a.load(); err != nil {
		return err
	}
	if err = a.loadCertificate(); err != nil {
		return err
	}
	if err = a.folder.guardRooms(a.config.Runtime); err != nil {
		return err
	}
	if a.runtime, err = makeRuntime(ctx, a.config, a.ID); err != nil {
		return err
	}
	if closer, ok := a.runtime.(io.Closer); ok {
		a.closers = append(a.closers, closer)
	}
	if a.builds, err = buildcache.New(a.folder.path(buildsDir), a.usher.build); err != nil {
		return err
	}
	if err = a.forward(ctx); err != nil {
		return err
	}
	return a.listenForPings()
}

// begin sets everything going, and waits a little for usher's first answer.
func (a *Agent) begin(ctx context.Context, failed chan error) error {
	var adopted sync.WaitGroup
	for _, p := range a.find(func(p *process) bool { return p.Holding }) {
		adopted.Add(1)
		a.tasks.Go(func() { a.runToEnd(p, sync.OnceFunc(adopted.Done)) })
	}
	adopted.Wait()
	if pod := a.config.pod; pod != nil {
		if err := a.do(pod.Start); err != nil {
			return err
		}
	}

	answered := make(chan struct{})
	a.tasks.Go(func() { a.reportLoop(sync.OnceFunc(func() { close(answered) }), failed) })
	a.tasks.Go(a.pollLoop)
	a.tasks.Go(a.lookLoop)
	a.tasks.Go(a.sampleLoop)
	a.tasks.Go(a.cleanupLoop)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-answered:
	case <-time.After(3 * time.Second):
	}
	select {
	case err := <-failed:
		return err
	default:
		return nil
	}
}

// Stop ends the agent. The game servers run on, for the next agent to adopt.
func (a *Agent) Stop() {
	a.stopped.Do(func() {
		a.cancel()
		a.tasks.Wait()
		for _, closer := range slices.Backward(a.closers) {
			if err := closer.Close(); err != nil {
				a.log.Warn().Err(err).Msg("the agent did not stop cleanly")
			}
		}
	})
}

// StopAll ends every game server, each within its grace, and waits until they are
// gone. The agent starts no more from then on. [Agent.Stop] must still follow.
func (a *Agent) StopAll(ctx context.Context) error {
	a.mu.Lock()
	a.closing = true
	a.mu.Unlock()
	a.reportDue.raise()
	for _, p := range a.find(func(p *process) bool { return p.End == nil }) {
		a.stop(p, 0)
	}
	if !a.awaitNone(ctx, func(p *process) bool { return p.Holding }) {
		return fmt.Errorf("%d game servers have not ended: %w", a.Running(), errors.Join(ctx.Err(), a.ctx.Err()))
	}
	// Usher should hear of it, but may be away.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	a.awaitNone(ctx, func(p *process) bool { return p.ReportedAt.IsZero() })
	return nil
}

// Running counts the game servers that have not ended.
func (a *Agent) Running() int {
	return len(a.find(func(p *process) bool { return p.End == nil }))
}

func (a *Agent) awaitNone(ctx context.Context, matches func(*process) bool) bool {
	for len(a.find(matches)) > 0 {
		if !wait.For(ctx, 10*time.Millisecond) || a.ctx.Err() != nil {
			return false
		}
	}
	return true
}
