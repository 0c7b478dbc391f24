package auth

import (
	"context"
	"strconv"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

var noteKeyUses = store.NewScript[store.Done]("admin/note_key_uses")

type use struct {
	key *Key
	at  time.Time
}

// noteUse costs all but a key's first request of a minute one load.
func (r *Keyring) noteUse(key *Key) {
	if !key.noted.Load() && key.Process == "" {
		key.noted.Store(true)
		r.uses.Store(key.ID, use{key, time.Now()})
	}
}

// KeepRecordingUses tells the store each minute which keys were used, and once more when ctx ends.
func (r *Keyring) KeepRecordingUses(ctx context.Context) {
	for goesOn := true; goesOn; {
		goesOn = wait.For(ctx, time.Minute)
		call, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		r.recordUses(call)
		cancel()
	}
}

func (r *Keyring) recordUses(ctx context.Context) {
	times := map[string]string{}
	for id := range r.uses.Range {
		if found, had := r.uses.LoadAndDelete(id); had {
			u := found.(use)
			u.key.noted.Store(false)
			times[u.key.ID] = strconv.FormatInt(u.at.UnixMilli(), 10)
		}
	}
	if len(times) > 0 {
		_ = noteKeyUses.Do(ctx, r.store, store.Global, store.Request{"uses": times, "most": 2 * (limits.Keys + mostSessions)}) // a key's next use is recorded
	}
}
