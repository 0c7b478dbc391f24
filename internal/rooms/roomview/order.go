package roomview

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var sortKeys = map[string]func(*api.Room) sortKey{
	"players":   func(r *api.Room) sortKey { return sortKey{Number: fullness(r)} },
	"name":      func(r *api.Room) sortKey { return sortKey{Text: r.Name} },
	"fleet":     func(r *api.Room) sortKey { return sortKey{Text: r.Fleet} },
	"region":    func(r *api.Room) sortKey { return sortKey{Text: r.Region} },
	"instance":  func(r *api.Room) sortKey { return sortKey{Text: r.Instance} },
	"placement": func(r *api.Room) sortKey { return sortKey{Text: string(r.Placement)} },
	"heartbeat": func(r *api.Room) sortKey { return sortKey{Number: float64(r.BeatAgeMS)} },
	"created":   func(r *api.Room) sortKey { return sortKey{Number: float64(r.CreatedAt.UnixMilli())} },
}

// fullness is the share of capacity that players take. A room of no seats is
// empty until someone is in it, and then fuller than any other.
func fullness(room *api.Room) float64 {
	if room.Capacity == 0 {
		return float64(room.Players) * math.MaxInt32
	}
	return float64(room.Players) / float64(room.Capacity)
}

type order struct {
	name       string
	key        func(*api.Room) sortKey
	descending bool
}

func orderOf(keys map[string]func(*api.Room) sortKey, sort, direction string) (order, error) {
	sort = cmp.Or(sort, "players")
	if err := cmp.Or(
		limits.Field("sort", limits.OneOf(sort, slices.Sorted(maps.Keys(keys))...)),
		limits.Field("order", limits.OneOf(direction, "asc", "desc")),
	); err != nil {
		return order{}, err
	}
	return order{sort, keys[sort], direction == "desc" || direction == "" && sort == "players"}, nil
}
