package container

import (
	"context"
	"io"
	"sync"
	"time"
)

const (
	jobTimeout = 30 * time.Minute
	// jobReplay is how much of a job's output a process gets that joins it late.
	jobReplay = 256 << 10
)

// jobs runs each pull or build once, however many processes ask for it.
type jobs struct {
	mu      sync.Mutex
	running map[string]*job
}

// job is a writer that passes its output to the log of each process that waits for it.
type job struct {
	done chan struct{}
	err  error

	mu     sync.Mutex
	output []byte
	logs   map[io.Writer]bool
}

// do starts or joins a job. The job outlives a caller that gives up, so that an image
// which takes longer than one start may is there for the next.
func (js *jobs) do(ctx context.Context, key string, log io.Writer, work func(context.Context, io.Writer) error) error {
	js.mu.Lock()
	j := js.running[key]
	if j == nil {
		j = &job{done: make(chan struct{}), logs: map[io.Writer]bool{}}
		if js.running == nil {
			js.running = map[string]*job{}
		}
		js.running[key] = j
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), jobTimeout)
			defer cancel()
			j.err = work(ctx, j)
			js.mu.Lock()
			delete(js.running, key)
			js.mu.Unlock()
			close(j.done)
		}()
	}
	js.mu.Unlock()

	defer j.join(log)()
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (j *job) join(log io.Writer) (leave func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, _ = log.Write(j.output) // one process's log must not fail the others' job
	j.logs[log] = true
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.logs, log)
	}
}

func (j *job) Write(text []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.output = append(j.output, text...)
	j.output = j.output[max(len(j.output)-jobReplay, 0):]
	for log := range j.logs {
		_, _ = log.Write(text)
	}
	return len(text), nil
}
