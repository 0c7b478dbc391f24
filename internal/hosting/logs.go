package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// answerTime is how long an agent has to answer, and followWait how long it may first wait for output.
	answerTime, followWait = 5 * time.Second, 5 * time.Second
	// followPause keeps a server that writes all the time from costing a round for each line.
	followPause = 100 * time.Millisecond
)

var relayLogs = store.NewScript[struct{ Chunk *agentapi.LogChunk }]("hosting/relay_logs")

// Log reads a process's output, which its agent keeps, a chunk at a time.
type Log struct {
	hosting *Hosting
	fleet   store.Fleet
	process process
	follow  bool
	ask     agentapi.LogAsk
	// first is the chunk that was read to open the log, until it is taken.
	first        []byte
	ended, empty bool
}

// OpenLog reads the first chunk of a process's output. Where the agent cannot give it, the log that usher has
// kept stands in, or else the last lines in the process's record.
func (h *Hosting) OpenLog(ctx context.Context, fleet store.Fleet, id string, query api.LogsQuery) (*Log, error) {
	if err := limits.Field("tail", limits.CheckRange(int64(or(query.Tail, 0)), 0, math.MaxInt32)); err != nil {
		return nil, err
	}
	p, err := h.process(ctx, fleet, id)
	if err != nil {
		return nil, err
	}
	l := &Log{hosting: h, fleet: fleet, process: p, follow: query.Follow, ask: agentapi.LogAsk{Tail: query.Tail}}
	var kept []byte
	if p.Status == api.ProcessStopped {
		kept, _ = h.builds.LastLog(fleet.Env, fleet.Name, id) // its agent may still have it
	}
	// A kept log that is whole spares the wait for a machine that is gone.
	if p.Machine != "" && (kept == nil || len(kept) >= agentapi.LastLogBytes) {
		l.first, err = l.read(ctx)
	}
	if kept != nil && (l.first == nil || err != nil) {
		l.first, l.ended, err = lastLines(string(kept), query.Tail), true, nil
	} else if p.Machine == "" || l.empty || errors.Is(err, api.ErrUnavailable) && p.LogTail != "" {
		l.first, err = lastLines(p.LogTail, query.Tail), nil
		l.ended = l.ended || p.Status == api.ProcessStopped
	}
	return l, err
}

func lastLines(text string, count *int) []byte {
	lines := strings.SplitAfter(text, "\n")
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return []byte(strings.Join(lines[max(0, len(lines)-or(count, len(lines))):], ""))
}

// Next returns more output, which may be none yet; or io.EOF.
func (l *Log) Next(ctx context.Context) ([]byte, error) {
	if data := l.first; len(data) > 0 {
		l.first = nil
		return data, nil
	} else if l.ended {
		return nil, io.EOF
	}
	if l.ask.WaitMS > 0 {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(followPause):
		}
	}
	data, err := l.read(ctx)
	if err == nil && l.empty {
		// The agent has not heard of the process yet, or never will.
		l.process, err = l.hosting.process(ctx, l.fleet, l.process.ID)
		l.ended = l.process.Status == api.ProcessStopped
	}
	return data, err
}

func (l *Log) read(ctx context.Context) ([]byte, error) {
	chunk, err := l.hosting.relay(ctx, l.process.Machine, agentapi.Order{
		Env: l.fleet.Env, Fleet: l.fleet.Name, Process: l.process.ID, Do: agentapi.DoLogs, Logs: &l.ask,
	})
	if err != nil {
		return nil, err
	}
	l.empty, l.ended = chunk.Missing, !chunk.More && (!l.follow || chunk.Ended && !chunk.Missing)
	if l.ask = (agentapi.LogAsk{Offset: chunk.Next}); !chunk.More {
		l.ask.WaitMS = followWait.Milliseconds()
	}
	return chunk.Data, nil
}

// relay gives a machine an order that is answered with a chunk, and waits for that.
func (h *Hosting) relay(ctx context.Context, machine string, order agentapi.Order) (agentapi.LogChunk, error) {
	return h.relayAs(ctx, machine, store.RandomID(12), order)
}

func (h *Hosting) relayAs(ctx context.Context, machine, id string, order agentapi.Order) (chunk agentapi.LogChunk, err error) {
	order.ID = logsOrder + " " + id
	if _, err := h.relayStep(ctx, machine, id, "ask", order); err != nil {
		return chunk, err
	}
	defer func() {
		_, _ = h.relayStep(context.WithoutCancel(ctx), machine, id, "forget", nil) // or it runs out
	}()
	var answer *agentapi.LogChunk
	err = h.store.Await(ctx, store.LogsTopic(id), answerTime+time.Duration(order.Logs.WaitMS)*time.Millisecond, func() (_ bool, err error) {
		answer, err = h.relayStep(ctx, machine, id, "read", nil)
		return answer != nil, err
	})
	if answer == nil {
		return chunk, cmp.Or[error](err, api.ErrUnavailable.Errorf("machine %s, which has this process, did not answer", machine))
	}
	return *answer, nil
}

func (h *Hosting) relayStep(ctx context.Context, machine, id, step string, body any) (*agentapi.LogChunk, error) {
	reply, err := relayLogs.Run(ctx, h.store, store.Global, store.Request{"machine": machine, "id": id, "step": step, "body": store.JSON(body)})
	return reply.Chunk, err
}

// AnswerLogs takes an agent's answer to an order for logs.
func (h *Hosting) AnswerLogs(ctx context.Context, agent Agent, chunk *agentapi.LogChunk) error {
	if len(chunk.Data) > agentapi.LogChunkBytes {
		return limits.Field("data", fmt.Errorf("has more than %d bytes", agentapi.LogChunkBytes))
	}
	id := strings.TrimPrefix(chunk.Order, logsOrder+" ")
	_, err := h.relayStep(ctx, agent.Machine, id, "answer", chunk)
	return err
}

// KeepLastLog stores the end of the output of a process of the agent's.
func (h *Hosting) KeepLastLog(ctx context.Context, agent Agent, log *agentapi.LastLog) error {
	fleet := store.Fleet{Env: log.Env, Name: log.Fleet}
	if !agent.Reach.Has(fleet) {
		return api.ErrForbidden.Errorf("this key does not reach that fleet")
	}
	p, err := h.process(ctx, fleet, log.Process)
	if err != nil {
		return err
	} else if p.Machine != agent.Machine {
		return api.ErrForbidden.Errorf("the process is not this machine's")
	}
	return h.builds.KeepLastLog(fleet.Env, fleet.Name, p.ID, log.Data[max(0, len(log.Data)-agentapi.LastLogBytes):])
}
