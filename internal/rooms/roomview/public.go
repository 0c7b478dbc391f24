package roomview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// publicAge is how often a public list is read at most, however many ask.
const publicAge = time.Second

// A fleet that has no public list cannot be told from one that does not exist.
var errNoPublicList = api.ErrNotFound.Errorf("there is no public list here; the fleet setting public_list opens one")

// publicCaches keep strangers from Redis. Only a fleet that is listed gets an entry, so made-up names cost nothing.
type publicCaches struct {
	listed   cache[struct{}, map[store.Fleet]bool]
	settings cache[store.Fleet, *api.PublicList]
	rooms    cache[store.Fleet, api.Room]
}

// one returns the value of a cache that holds one for a key.
func one[K comparable, T any](ctx context.Context, c *cache[K, T], key K, read func(context.Context) (T, error)) (value T, err error) {
	kept, err := c.get(ctx, key, 0, func(ctx context.Context) ([][]T, error) {
		value, err := read(ctx)
		return [][]T{{value}}, err
	})
	if err != nil {
		return value, err
	}
	return kept.lists[0][0], nil
}

func (v *View) publicList(ctx context.Context, fleet store.Fleet) (*api.PublicList, error) {
	listed, err := one(ctx, &v.public.listed, struct{}{}, func(ctx context.Context) (map[store.Fleet]bool, error) {
		fleets, err := v.source.Listed(ctx)
		set := make(map[store.Fleet]bool, len(fleets))
		for _, fleet := range fleets {
			set[fleet] = true
		}
		return set, err
	})
	if err != nil || !listed[fleet] {
		return nil, cmp.Or[error](err, errNoPublicList)
	}
	list, err := one(ctx, &v.public.settings, fleet, func(ctx context.Context) (*api.PublicList, error) {
		settings, err := v.source.Fleet(ctx, fleet)
		if errors.Is(err, api.ErrNotFound) {
			return nil, nil
		}
		return settings.PublicList, err
	})
	if err != nil || list == nil {
		return nil, cmp.Or[error](err, errNoPublicList)
	}
	return list, nil
}

// PublicRooms returns a page of a fleet's fresh, public rooms, with only what its public list shows.
func (v *View) PublicRooms(ctx context.Context, fleet store.Fleet, q api.PublicRoomsQuery) (api.PublicRoomPage, error) {
	list, err := v.publicList(ctx, fleet)
	if err != nil {
		return api.PublicRoomPage{}, err
	}
	filters := api.RoomsQuery{Region: q.Region, Placement: q.Placement, MinFree: q.MinFree, Attributes: q.Attributes}
	limit, limitErr := limits.PageSize(q.Limit)
	order, orderErr := publicOrder(list, q.Sort, q.Order)
	best, cursorErr := newPicker[*api.Room](order.name, order.descending, q.Cursor, limit)
	err = cmp.Or(limitErr, orderErr, cursorErr, checkFilters(fleet.Env, &filters))
	for key := range q.Attributes {
		if !slices.Contains(list.Attributes, key) {
			err = limits.Field("attr."+key, fmt.Errorf("is not among the list's attributes, %q", list.Attributes))
		}
	}
	if err != nil {
		return api.PublicRoomPage{}, err
	}
	kept, err := v.public.rooms.get(ctx, fleet, 0, func(ctx context.Context) ([][]api.Room, error) { return collect(v.source.Rooms(ctx, fleet)) })
	if err != nil {
		return api.PublicRoomPage{}, err
	}

	page, search := api.PublicRoomPage{Rooms: []api.PublicRoom{}, AgeMS: time.Since(kept.began).Milliseconds()}, strings.ToLower(q.Search)
	for _, rooms := range kept.lists {
		for i := range rooms {
			if room := &rooms[i]; isPublic(room) && matches(room, &filters) && room.Players >= q.MinPlayers && (search == "" || contains(room.Name, search)) {
				page.Total++
				key := order.key(room)
				key.ID = room.Name
				best.offer(key, room)
			}
		}
	}
	var rooms []*api.Room
	rooms, page.NextCursor = best.page()
	for _, room := range rooms {
		page.Rooms = append(page.Rooms, publicRoom(list, room))
	}
	return page, nil
}

func isPublic(room *api.Room) bool {
	return !room.Private && room.Heartbeat == api.HeartbeatFresh && room.Placement != api.PlacementSessionClosing
}

func publicRoom(list *api.PublicList, room *api.Room) api.PublicRoom {
	shown := api.PublicRoom{
		Name: room.Name, Region: room.Region, Placement: room.Placement, Teams: room.Teams, Attributes: map[string]string{},
		Capacity: room.Capacity, Players: room.Players, Held: room.Held, Free: room.Free,
	}
	for _, key := range list.Attributes {
		if value, found := room.Attributes[key]; found {
			shown.Attributes[key] = value
		}
	}
	if list.Connect {
		shown.Connect = &room.Connect
	}
	return shown
}

// publicOrder has no order that would tell of what the list does not show.
func publicOrder(list *api.PublicList, sort, direction string) (order, error) {
	keys := map[string]func(*api.Room) sortKey{
		"players": func(r *api.Room) sortKey { return sortKey{Number: float64(r.Players)} },
		"free":    func(r *api.Room) sortKey { return sortKey{Number: float64(r.Free)} },
		"name":    sortKeys["name"],
		"region":  sortKeys["region"],
	}
	// A room with no such attribute comes last either way.
	missing := sortKey{Number: math.MaxFloat64, Text: string(unicode.MaxRune)}
	if direction == "desc" {
		missing = sortKey{Number: -math.MaxFloat64}
	}
	for _, key := range list.Attributes {
		keys["attr."+key] = func(r *api.Room) sortKey {
			if _, found := r.Attributes[key]; !found {
				return missing
			}
			if n, err := strconv.ParseFloat(r.Attributes[key], 64); err == nil && math.Abs(n) < math.MaxFloat64 {
				return sortKey{Number: n}
			}
			return sortKey{Number: math.MaxFloat64, Text: r.Attributes[key]}
		}
	}
	return orderOf(keys, sort, direction)
}
