// Package roomview serves search, sort and counts over all of an environment's
// rooms. It reads each fleet in pages, only while someone looks, and shares
// what it read between all who do, so that browsing does not slow beating.
package roomview

import (
	"context"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// A fleet's rooms are read again once they are this old, for each 100,000 of them.
	maxAge       = 2 * time.Second
	roomsPerStep = 100_000
	// A small fleet is cheap to read, so it is read again sooner.
	minAge = 100 * time.Millisecond
	// dropAfter is how long rooms that nobody looks at stay in memory.
	dropAfter = 30 * time.Second
)

// Source is what a view reads.
type Source interface {
	Fleets(ctx context.Context, env string) ([]api.Fleet, error)
	Rooms(ctx context.Context, fleet registry.Fleet) iter.Seq2[api.Room, error]
	DormantRooms(ctx context.Context, fleet registry.Fleet, status api.Status) iter.Seq2[api.Room, error]
	Players(ctx context.Context, fleet registry.Fleet) iter.Seq2[api.Player, error]
}

// View holds what was last read of each fleet.
type View struct {
	source               Source
	rooms                cache[registry.Fleet, api.Room]
	suspended, destroyed cache[registry.Fleet, api.Room]
	players              cache[registry.Fleet, api.Player]
	fleets               cache[string, api.Fleet]
}

// New returns a view that has read nothing yet.
func New(source Source) *View { return &View{source: source} }

// snapshot is a list as it was when its reading began.
type snapshot[T any] struct {
	items []T
	began time.Time
	took  time.Duration
}

// usable reports whether the snapshot is young enough. Within the most that it
// may be old, it serves until its reading has cost a twentieth of the time.
func (s *snapshot[T]) usable() bool {
	most := maxAge * time.Duration(max(roomsPerStep, len(s.items))) / roomsPerStep
	return time.Since(s.began) < min(most, max(minAge, 20*s.took))
}

// cache lets one caller read a list while the others wait for it.
type cache[K comparable, T any] struct {
	mu      sync.Mutex
	entries map[K]*entry[T]
}

type entry[T any] struct {
	turn    chan struct{} // holds a token while a caller has the fields below
	current *snapshot[T]
	err     error
	ended   time.Time
	drop    *time.Timer
}

func (c *cache[K, T]) entry(key K) *entry[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if c.entries == nil {
			c.entries = map[K]*entry[T]{}
		}
		e = &entry[T]{turn: make(chan struct{}, 1), drop: time.AfterFunc(dropAfter, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.entries, key)
		})}
		c.entries[key] = e
	}
	e.drop.Reset(dropAfter)
	return e
}

// expected returns the length of the last list. Only the caller who reads the next may ask.
func (c *cache[K, T]) expected(key K) int {
	if last := c.entry(key).current; last != nil {
		return len(last.items)
	}
	return 0
}

func (c *cache[K, T]) get(key K, read func() ([]T, error)) (*snapshot[T], error) {
	asked := time.Now()
	e := c.entry(key)
	e.turn <- struct{}{}
	defer func() { <-e.turn }()
	// A reading that ended while this caller waited is its answer too, also if it failed.
	if e.ended.After(asked) || e.err == nil && e.current != nil && e.current.usable() {
		return e.current, e.err
	}
	began := time.Now()
	items, err := read()
	e.ended, e.err = time.Now(), err
	e.current = &snapshot[T]{items, began, e.ended.Sub(began)}
	return e.current, err
}

// eachFleet returns a list for each fleet of an environment, or for the one
// named, and the age of the oldest in ms.
func eachFleet[T any](ctx context.Context, v *View, c *cache[registry.Fleet, T], env, only string,
	read func(context.Context, registry.Fleet) iter.Seq2[T, error],
) (lists [][]T, ageMS int64, err error) {
	fleets := []api.Fleet{{Name: only}}
	if only == "" {
		listed, err := v.fleets.get(env, func() ([]api.Fleet, error) { return v.source.Fleets(ctx, env) })
		if err != nil {
			return nil, 0, err
		}
		fleets = listed.items
	}
	snapshots := make([]*snapshot[T], len(fleets))
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := 0; i < len(fleets) && failed.Err() == nil; i++ {
		fleet := registry.Fleet{Env: env, Name: fleets[i].Name}
		group.Go(func() (err error) {
			if failed.Err() == nil {
				snapshots[i], err = c.get(fleet, func() ([]T, error) { return collect(read(ctx, fleet), c.expected(fleet)) })
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return nil, 0, context.Cause(failed)
	}
	for _, s := range snapshots {
		lists, ageMS = append(lists, s.items), max(ageMS, time.Since(s.began).Milliseconds())
	}
	return lists, ageMS, nil
}

func collect[T any](items iter.Seq2[T, error], expected int) ([]T, error) {
	all := make([]T, 0, expected)
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
