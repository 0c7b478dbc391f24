// Package roomscan reads all of a fleet's rooms at the least cost to Redis. It takes pages
// of records with plain commands, and leaves to a script only the rooms that have a
// deadline behind them or that changed between two commands.
package roomscan

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// roomsPerPage is for small rooms, and keeps a command near 1 ms.
	roomsPerPage = 1000
	// A room costs the script far more than it costs a plain command, so a call judges a part of a page.
	callsPerPage = 8
)

// judged is the reply of lua/rooms/scan_rooms.lua.
type judged struct {
	Now, FreshFrom  int64
	PageSize, Total int
	InReview        bool
	Rooms           []string
}

var script = store.NewScript[judged]("rooms/scan_rooms")

// page is some records, with what the script said just before they were read. In that order,
// a review that ends between the two cannot pass off a record as reviewed.
type page struct {
	judged
	// rooms holds names and records in turn.
	rooms []string
	err   error
}

// Rooms yields each of a fleet's rooms once, without its roster and in no order. A room
// that comes or goes meanwhile may be left out. An error is the last thing that it
// yields. Rooms share their maps of attributes, which must not be changed.
func Rooms(ctx context.Context, s *store.Store, fleet store.Fleet) iter.Seq2[api.Room, error] {
	return func(yield func(api.Room, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		r := &reading{store: s, fleet: fleet, records: record.NewReader(fleet.Name), counts: map[string]int{}, groups: map[string]string{}}
		// Redis finds the next page while this one is parsed.
		pages, left := make(chan page), make(chan struct{})
		var fetching sync.WaitGroup
		fetching.Go(func() { r.fetch(ctx, pages, left) })
		defer func() {
			cancel()
			close(left)
			fetching.Wait()
		}()
		for p := range pages {
			if p.err == nil {
				p.err = r.parse(ctx, p)
			}
			if p.err != nil {
				yield(api.Room{}, p.err)
				return
			}
			for i := range r.parsed {
				if !yield(r.parsed[i], nil) {
					return
				}
			}
		}
	}
}

type reading struct {
	store   *store.Store
	fleet   store.Fleet
	records *record.Reader
	seen    map[string]struct{}
	// counts has the number of rooms of each instance met so far.
	counts map[string]int
	// groups has those that several rooms share, as they were when the first of these was met.
	groups map[string]string
	parsed []api.Room
}

// fetch sends every page, or ends with one that holds an error, also when that is the context's.
func (r *reading) fetch(ctx context.Context, pages chan<- page, left <-chan struct{}) {
	defer close(pages)
	for cursor := uint64(0); ; {
		var p page
		if p.judged, p.err = script.Run(ctx, r.store, r.fleet, store.Request{"page_size": roomsPerPage}); p.err == nil {
			p.rooms, cursor, p.err = r.store.ScanHash(ctx, r.fleet, "rooms", "", cursor, p.PageSize)
		}
		select {
		case pages <- p:
		case <-left:
			return
		}
		if p.err != nil || cursor == 0 {
			return
		}
	}
}

// parse fills r.parsed with the rooms of a page that no earlier one had.
func (r *reading) parse(ctx context.Context, p page) error {
	if r.seen == nil {
		r.seen = make(map[string]struct{}, p.Total)
	}
	stored := make([]record.Stored, 0, len(p.rooms)/2)
	fields := make([]string, 0, len(p.rooms)/2)
	var instances, unsettled []string
	for i := 0; i < len(p.rooms); i += 2 {
		room, before := record.Stored{Name: p.rooms[i], Text: p.rooms[i+1]}, len(r.seen)
		if r.seen[room.Name] = struct{}{}; len(r.seen) == before {
			continue
		}
		if stored = append(stored, room); r.groups[room.LastSeenField()] == "" {
			fields = append(fields, room.LastSeenField())
		}
		if _, known := r.counts[room.Instance()]; !known {
			instance := strings.Clone(room.Instance()) // or the key would keep a whole roster in memory
			r.counts[instance], instances = 0, append(instances, instance)
		}
	}
	values, err := r.store.ReadFields(ctx, r.fleet, store.Fields{Key: "beats", Names: fields}, store.Fields{Key: "instances", Names: instances})
	if err != nil {
		return err
	}
	for i, instance := range instances {
		r.counts[instance] = record.InstanceRooms(values[1][i])
	}

	r.parsed = slices.Grow(r.parsed[:0], len(stored))
	own := make(map[string]string, len(fields))
	for i, field := range fields {
		if own[field] = values[0][i]; record.IsShared(own[field]) {
			r.groups[strings.Clone(field)] = own[field]
		}
	}
	for _, one := range stored {
		lastSeen := cmp.Or(r.groups[one.LastSeenField()], own[one.LastSeenField()])
		// A room with no last-seen value or no count has gone since its record was read, and one with a new last-seen value may have changed.
		beat, count := one.BeatTime(lastSeen), r.counts[one.Instance()]
		if !p.InReview && beat >= p.FreshFrom && beat < p.Now && count > 0 {
			if room, settled := r.records.Room(one, count, beat, p.Now); settled {
				r.parsed = append(r.parsed, room)
				continue
			}
		}
		unsettled = append(unsettled, one.Name)
	}
	return r.judge(ctx, unsettled, max(1, p.PageSize/callsPerPage))
}

// judge adds rooms to r.parsed as the scripts see them now, so many with each call.
func (r *reading) judge(ctx context.Context, names []string, each int) error {
	for some := range slices.Chunk(names, each) {
		reply, err := script.Run(ctx, r.store, r.fleet, store.Request{"page_size": roomsPerPage, "names": some})
		if err != nil {
			return err
		}
		for _, text := range reply.Rooms {
			r.parsed = append(r.parsed, record.Room(r.fleet.Name, text, reply.Now))
		}
	}
	return nil
}
