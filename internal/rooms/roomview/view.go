// Package roomview serves search, sort and counts over all of an environment's
// rooms. It reads each fleet in pages, only while someone looks, and shares
// what it read between all who do, so that browsing does not slow beating.
package roomview

import (
	"context"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// Source is what a view reads.
type Source interface {
	Fleets(ctx context.Context, env string) ([]api.Fleet, error)
	Fleet(ctx context.Context, fleet store.Fleet) (api.Fleet, error)
	// Listed names every fleet of every environment.
	Listed(ctx context.Context) ([]store.Fleet, error)
	Rooms(ctx context.Context, fleet store.Fleet) iter.Seq2[api.Room, error]
	DormantRooms(ctx context.Context, fleet store.Fleet, status api.Status) iter.Seq2[api.Room, error]
	Players(ctx context.Context, fleet store.Fleet) iter.Seq2[api.Player, error]
}

// View holds what was last read of each fleet.
type View struct {
	source               Source
	rooms                cache[store.Fleet, api.Room]
	suspended, destroyed cache[store.Fleet, api.Room]
	players              cache[store.Fleet, api.Player]
	fleets               cache[string, api.Fleet]
	public               publicCaches
}

// New returns a view that has read nothing yet.
func New(source Source) *View {
	v := &View{source: source}
	v.public.listed.leastAge, v.public.settings.leastAge, v.public.rooms.leastAge = publicAge, publicAge, publicAge
	return v
}

// eachFleet returns the items of each fleet of an environment, or of the one
// named, in any number of lists, and the age of the oldest in ms.
func eachFleet[T any](ctx context.Context, v *View, c *cache[store.Fleet, T], env, only string, accepted time.Duration,
	read func(context.Context, store.Fleet) iter.Seq2[T, error],
) (lists [][]T, ageMS int64, err error) {
	fleets := []api.Fleet{{Name: only}}
	if only == "" {
		listed, err := v.fleets.get(ctx, env, 0, func(ctx context.Context) ([][]api.Fleet, error) {
			all, err := v.source.Fleets(ctx, env)
			return [][]api.Fleet{all}, err
		})
		if err != nil {
			return nil, 0, err
		}
		fleets = listed.lists[0]
	}
	snapshots := make([]*snapshot[T], len(fleets))
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := 0; i < len(fleets) && failed.Err() == nil; i++ {
		fleet := store.Fleet{Env: env, Name: fleets[i].Name}
		group.Go(func() (err error) {
			if failed.Err() == nil {
				snapshots[i], err = c.get(ctx, fleet, accepted, func(ctx context.Context) ([][]T, error) { return collect(read(ctx, fleet)) })
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return nil, 0, context.Cause(failed)
	}
	for _, s := range snapshots {
		lists, ageMS = append(lists, s.lists...), max(ageMS, time.Since(s.began).Milliseconds())
	}
	return lists, ageMS, nil
}

// collect fills lists of growing size, since one list that grew would be copied again and again.
func collect[T any](items iter.Seq2[T, error]) (lists [][]T, err error) {
	const shortest, longest = 8, 2048
	list := make([]T, 0, shortest)
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if len(list) == cap(list) {
			lists, list = append(lists, list), make([]T, 0, min(2*len(list), longest))
		}
		list = append(list, item)
	}
	return append(lists, list), nil
}
