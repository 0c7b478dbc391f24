package auth

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestKeyInUseIsReadAgainDuringAFloodOfUnknownKeys(t *testing.T) {
	var stall atomic.Bool
	var stalled atomic.Int64
	resume := make(chan struct{})
	s, err := store.Open(t.Context(), store.Options{Observe: func(string, time.Duration) {
		if stall.Load() {
			stalled.Add(1)
			<-resume
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ring := New(s)
	key, err := ring.Create(t.Context(), &Key{}, "", api.KeyRequest{Name: "servers", Role: api.RoleServer})
	if err != nil {
		t.Fatal(err)
	}
	found, err := ring.Find(t.Context(), []byte(key.Key))
	if err != nil {
		t.Fatal(err)
	}
	ring.cache[sha256.Sum256([]byte(key.Key))] = cached{key: found}

	const flood = 100
	var strangers sync.WaitGroup
	defer strangers.Wait()
	defer close(resume)
	stall.Store(true)
	for range flood {
		strangers.Go(func() { _, _ = ring.Find(t.Context(), []byte(NewSecret())) })
	}
	testenv.Eventually(t, "the flood", func() bool { return int(s.CallsRefused())+int(stalled.Load()) == flood })
	stall.Store(false)
	if _, err := ring.Find(t.Context(), []byte(key.Key)); err != nil || stalled.Load() > flood/10 {
		t.Fatalf("got %v, with %d look-ups under way", err, stalled.Load())
	}
}
