package roomview

import (
	"cmp"
	"context"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var placements = []api.Placement{
	api.PlacementOpen, api.PlacementFull, api.PlacementDraining, api.PlacementSelfClosed, api.PlacementSessionClosing,
}

// Rooms returns a page of an environment's rooms. An acceptAgeMS above the default lets a large fleet's be older.
func (v *View) Rooms(ctx context.Context, env string, query api.RoomsQuery, acceptAgeMS int) (api.RoomPage, error) {
	limit, limitErr := limits.PageSize(query.Limit)
	order, orderErr := orderOf(sortKeys, query.Sort, query.Order)
	accepted, ageErr := acceptedAge(acceptAgeMS)
	if err := cmp.Or(limitErr, orderErr, ageErr, checkFilters(env, &query)); err != nil {
		return api.RoomPage{}, err
	}
	best, err := newPicker[*api.Room](order.name, order.descending, query.Cursor, limit)
	if err != nil {
		return api.RoomPage{}, err
	}
	kept, read := v.roomsWith(query.Status)
	lists, age, err := eachFleet(ctx, v, kept, env, query.Fleet, accepted, read)
	if err != nil {
		return api.RoomPage{}, err
	}

	page := api.RoomPage{Rooms: []api.Room{}, AgeMS: age}
	query.Search = strings.ToLower(query.Search)
	madeBy := int64(math.MaxInt64)
	if query.MinAgeMS > 0 {
		madeBy = time.Now().UnixMilli() - int64(query.MinAgeMS)
	}
	for _, rooms := range lists {
		for i := range rooms {
			if room := &rooms[i]; matches(room, &query) && room.CreatedAt.UnixMilli() <= madeBy {
				page.Total++
				key := order.key(room)
				key.ID = room.ID
				best.offer(key, room)
			}
		}
	}
	var rooms []*api.Room
	rooms, page.NextCursor = best.page()
	for _, room := range rooms {
		page.Rooms = append(page.Rooms, *room)
	}
	return page, nil
}

// roomsWith says where the rooms of a status are kept, and how they are read.
func (v *View) roomsWith(status api.Status) (*cache[store.Fleet, api.Room], func(context.Context, store.Fleet) iter.Seq2[api.Room, error]) {
	dormant := func(ctx context.Context, fleet store.Fleet) iter.Seq2[api.Room, error] {
		return v.source.DormantRooms(ctx, fleet, status)
	}
	switch status {
	case api.StatusSuspended:
		return &v.suspended, dormant
	case api.StatusDestroyed:
		return &v.destroyed, dormant
	}
	return &v.rooms, v.source.Rooms
}

func checkFilters(env string, q *api.RoomsQuery) error {
	return cmp.Or(
		limits.Field("env", limits.CheckName(env)),
		limits.Field("fleet", limits.Optional(limits.CheckName, q.Fleet)),
		limits.Field("region", limits.Optional(limits.CheckName, q.Region)),
		limits.Field("hosting", limits.OneOf(q.Hosting, api.HostingExternal, api.HostingPooled, api.HostingManaged)),
		limits.Field("status", limits.OneOf(q.Status, api.StatusStarting, api.StatusActive, api.StatusSuspended, api.StatusDestroyed)),
		limits.Field("placement", limits.OneOf(q.Placement, placements...)),
		limits.Field("heartbeat", limits.OneOf(q.Heartbeat, api.HeartbeatFresh, api.HeartbeatStale)),
		limits.Field("version", limits.CheckVersion(q.Version)),
		limits.Field("min_age_ms", limits.CheckRange(int64(q.MinAgeMS), 0, limits.MaxDurationMS)),
		limits.Field("min_beat_age_ms", limits.CheckRange(int64(q.MinBeatAgeMS), 0, limits.MaxDurationMS)),
		limits.Field("min_free", limits.CheckRange(int64(q.MinFree), 0, limits.Capacity)),
	)
}

func is[T comparable](wanted, value T) bool {
	var anything T
	return wanted == anything || wanted == value
}

// matches takes a query whose Search is in lower case.
func matches(room *api.Room, q *api.RoomsQuery) bool {
	if !is(q.Region, room.Region) || !is(q.Instance, room.Instance) || !is(q.Hosting, room.Hosting) ||
		!is(q.Status, room.Status) || !is(q.Placement, room.Placement) ||
		!is(q.Heartbeat, room.Heartbeat) || !is(q.StudioState, room.StudioState) || room.Free < q.MinFree ||
		q.Private != nil && *q.Private != room.Private || q.Version != 0 && (room.Version == nil || *room.Version != q.Version) ||
		q.Empty && room.Players+room.Held > 0 || q.MinBeatAgeMS > 0 && room.BeatAgeMS < int64(q.MinBeatAgeMS) {
		return false
	}
	for key, wanted := range q.Attributes {
		if value, ok := room.Attributes[key]; !ok || record.Meaning(value) != record.Meaning(wanted) {
			return false
		}
	}
	return q.Search == "" || contains(room.ID, q.Search) || contains(room.Instance, q.Search) || contains(room.Region, q.Search)
}

func contains(text, lower string) bool { return strings.Contains(strings.ToLower(text), lower) }

// Summary counts the live rooms of an environment, or of one of its fleets.
func (v *View) Summary(ctx context.Context, env, fleet string, acceptAgeMS int) (api.Summary, error) {
	accepted, ageErr := acceptedAge(acceptAgeMS)
	if err := cmp.Or(ageErr, checkFilters(env, &api.RoomsQuery{Fleet: fleet})); err != nil {
		return api.Summary{}, err
	}
	lists, age, err := eachFleet(ctx, v, &v.rooms, env, fleet, accepted, v.source.Rooms)
	if err != nil {
		return api.Summary{}, err
	}
	sum := api.Summary{
		Placement: map[api.Placement]int{},
		Heartbeat: map[api.Heartbeat]int{api.HeartbeatFresh: 0, api.HeartbeatStale: 0},
		AgeMS:     age, Regions: map[string]int{},
	}
	for _, placement := range placements {
		sum.Placement[placement] = 0
	}
	for _, rooms := range lists {
		for i := range rooms {
			room := &rooms[i]
			sum.Rooms, sum.Players, sum.Held = sum.Rooms+1, sum.Players+room.Players, sum.Held+room.Held
			sum.Placement[room.Placement]++
			sum.Heartbeat[room.Heartbeat]++
			sum.Regions[room.Region]++
		}
	}
	delete(sum.Regions, "")
	return sum, nil
}
