package cluster

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// What is kept of stopped processes' logs.
const logsKeptFor, mostLogs, mostLogBytes = 24 * time.Hour, 1000, 1 << 30

// podLog is a copy of what Kubernetes has of a game's output. It is made once somebody asks, and when the pod ends.
type podLog struct {
	dir   string
	begin sync.Once
	// copying is held by whoever reads from Kubernetes, and guards copied.
	copying sync.Mutex
	copied  int64
	// caughtUp is closed after the first copy, ending when the last is wanted, and complete after that.
	caughtUp, ending, complete chan struct{}
}

func newPodLog(dir string) *podLog {
	return &podLog{dir: dir, caughtUp: make(chan struct{}), ending: make(chan struct{}), complete: make(chan struct{})}
}

func (l *podLog) isComplete() bool { return isClosed(l.complete) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// copyLog adds what the copy lacks. A failure leaves that to the next call.
func (c *Cluster) copyLog(ctx context.Context, p *pod, follows bool) {
	p.log.copying.Lock()
	defer p.log.copying.Unlock()
	request := c.in(c.core.Get(), "pods", podName(p.id)).SubResource("log").Param("container", gameContainer)
	if follows {
		request = request.Param("follow", "true")
	} else {
		request = request.Timeout(callLimit)
	}
	stream, err := request.Stream(ctx)
	if err != nil {
		return
	}
	defer stream.Close()
	file, err := logfile.Open(p.log.dir)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := io.CopyN(io.Discard, stream, p.log.copied); err == nil {
		n, _ := io.Copy(file, stream)
		p.log.copied += n
	}
}

// follow keeps the copy up to date from now on.
func (c *Cluster) follow(ctx context.Context, p *pod) {
	p.log.begin.Do(func() {
		ctx, cancel := context.WithCancel(ctx)
		c.tasks.Go(func() {
			select {
			case <-p.log.ending:
			case <-ctx.Done():
			}
			cancel()
		})
		c.tasks.Go(func() {
			c.copyLog(ctx, p, false)
			close(p.log.caughtUp)
			for retry := (wait.Backoff{}); retry.Pause(ctx); {
				var begun bool
				if c.locked(func() { begun = p.hasBegun() }); begun {
					c.copyLog(ctx, p, true)
				}
			}
		})
	})
}

// finishLog completes the copy of a process that has stopped.
func (c *Cluster) finishLog(ctx context.Context, p *pod) {
	defer close(p.log.complete)
	// Its last lines may still be on their way to its node's file.
	ran, runs := false, true
	for patience := time.Now().Add(2 * time.Second); runs && time.Now().Before(patience); wait.ForOr(ctx, 100*time.Millisecond, p.changed) {
		c.locked(func() { ran, runs = p.hasBegun(), p.hasBegun() && gameOf(p.object).Terminated == nil && !p.deleted })
	}
	if close(p.log.ending); ran {
		c.copyLog(ctx, p, false)
	}
}

// answerLogs is given nil for a process that has no pod, whose copy may still be there.
func (c *Cluster) answerLogs(ctx context.Context, p *pod, order agentapi.Order) {
	const patience = 4 * time.Second
	if p != nil {
		current := p.log.caughtUp
		c.locked(func() {
			if c.follow(ctx, p); p.end != nil {
				current = p.log.complete
			}
		})
		wait.ForOr(ctx, patience, current)
	}
	deadline := time.Now().Add(time.Duration(min(order.Logs.WaitMS, agentapi.LongestPollMS)) * time.Millisecond)
	for ask := *order.Logs; ; {
		chunk := agentapi.LogChunk{Order: order.ID, Next: ask.Offset, Ended: p == nil || p.log.isComplete()}
		err := logfile.Answer(filepath.Join(c.logsDir, order.Process), &ask, &chunk)
		chunk.Missing = err != nil && (chunk.Ended || !errors.Is(err, fs.ErrNotExist))
		if len(chunk.Data) > 0 || chunk.Ended || chunk.Missing || time.Now().After(deadline) || !wait.For(ctx, 100*time.Millisecond) {
			_ = c.usher.SendLogs(ctx, chunk) // or its caller times out
			return
		}
	}
}

func (c *Cluster) sendLastLog(ctx context.Context, p *pod) {
	if data := logfile.Last(p.log.dir); len(data) > 0 {
		if err := c.usher.SendLastLog(ctx, agentapi.LastLog{Env: p.env, Fleet: p.fleet, Process: p.id, Data: data}); err != nil && ctx.Err() == nil {
			c.log.Warn().Err(err).Str("process", p.id).Msg("the log of a stopped process stays with this agent alone")
		}
	}
}

// sweepLogs removes the oldest logs of pods that are gone.
func (c *Cluster) sweepLogs() {
	entries, _ := os.ReadDir(c.logsDir) // the next sweep tries again
	var gone []fs.FileInfo
	for _, entry := range entries {
		var known bool
		c.locked(func() { known = c.pods[entry.Name()] != nil })
		if info, err := entry.Info(); err == nil && !known {
			gone = append(gone, info)
		}
	}
	slices.SortFunc(gone, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var bytes int64
	for i, info := range gone {
		dir := filepath.Join(c.logsDir, info.Name())
		if bytes += agent.SizeOf(dir); i >= mostLogs || bytes > mostLogBytes || time.Since(info.ModTime()) > logsKeptFor {
			_ = os.RemoveAll(dir) // likewise
		}
	}
}
