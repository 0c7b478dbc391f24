//go:build unix

package store

import (
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestFleetsBehindARoundTripThatTimesOutDoNotWaitAsLongAgain(t *testing.T) {
	t.Parallel()
	server := testenv.Standalone(t)
	r, sent := newRig(t, server.URL()), make(chan string, 2)
	b := NewPipeline(r.Store, BatchLimits{CallWeight: 100, WaitWeight: 100}, getSettings, func(jobs []string) ([]any, bool) {
		sent <- jobs[0]
		return []any{"{}"}, false
	}, func([]string, List) error { return nil })
	server.Process().Signal(syscall.SIGSTOP)
	defer server.Process().Signal(syscall.SIGCONT)

	first := make(chan error)
	go func() { first <- b.Do(t.Context(), Fleet{"dev", "a"}, "first", 1) }()
	<-sent
	r.refused(b.Do(t.Context(), Fleet{"dev", "b"}, "second", 1), "does not answer")
	if r.refused(<-first, "does not answer"); len(sent) > 0 {
		t.Error("the second job had a round trip of its own")
	}
}
