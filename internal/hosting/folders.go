package hosting

import (
	"context"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

const announceEvery = 2 * time.Second

var announceFolder = store.NewScript[struct{ Other string }]("hosting/announce_folder")

// GuardFolder has uploads refused while another front end on the store has another folder of builds, since an agent
// may ask any of them for a file. It returns what says which folder this one has, until its context ends.
func (h *Hosting) GuardFolder() (keepAnnouncing func(context.Context)) {
	own := store.RandomID(9)
	id, path := h.builds.Identity()
	host, _ := os.Hostname() // it is only for people
	announce := func(ctx context.Context, keptFor time.Duration) (other string, err error) {
		reply, err := announceFolder.Run(ctx, h.store, store.Global, store.Request{
			"front_end": own, "folder": id, "place": path + " on " + host, "kept_ms": keptFor.Milliseconds(),
		})
		return reply.Other, err
	}
	h.builds.CheckShared = func() error {
		// While Redis is away, nothing can name the upload either.
		if other, _ := announce(context.Background(), 3*announceEvery); other != "" {
			return api.ErrFolderNotShared.Errorf("another front end keeps its builds in %s, and would not find this one; give all of them one shared --data-dir, or one --blob-store", other)
		}
		return nil
	}
	return func(ctx context.Context) {
		for goesOn := true; goesOn; goesOn = wait.For(ctx, announceEvery) {
			_, _ = announce(ctx, 3*announceEvery) // the store logs an outage
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 250*time.Millisecond)
		defer cancel()
		_, _ = announce(ctx, 0) // or it runs out
	}
}
