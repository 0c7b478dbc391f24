// Package regions says in which order to try regions for some players.
package regions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// InOrder returns the regions of a request in order, where "" is any region. With none, no room can fit.
func InOrder(request *api.ReservationRequest) ([]string, error) {
	regions, field := lenient.Filled(request.Regions), "regions"
	switch {
	case len(request.Latencies) > 0 && len(regions) > 0:
		return nil, limits.Field("latencies", errors.New("cannot go with regions; send one of the two"))
	case request.MaxLatencyMS < 0 || request.MaxLatencyMS > 0 && len(request.Latencies) == 0:
		return nil, limits.Field("max_latency_ms", errors.New("needs latencies, and cannot be negative"))
	case len(request.Latencies) > 0:
		var err error
		field = "latencies"
		if regions, err = byLatency(request); err != nil {
			return nil, limits.Field(field, err)
		}
	case len(regions) == 0 && len(request.Regions) > 0:
		return nil, limits.Field(field, lenient.ErrEmptyScope)
	case len(regions) == 0:
		return []string{""}, nil
	}
	if len(regions) > limits.Regions {
		return nil, limits.Field(field, fmt.Errorf("has more than %d regions", limits.Regions))
	}
	for _, region := range regions {
		if err := limits.CheckName(region); err != nil {
			return nil, limits.Field(field+": a region's name", err)
		}
	}
	return regions, nil
}

// byLatency orders regions by the party's worst latency. A player with no
// figures at all accepts any region; one with some accepts only those. A 0 is a
// figure that was never filled in, unless all are, as on one machine.
func byLatency(request *api.ReservationRequest) ([]string, error) {
	worst, measured, players := map[string]float64{}, map[string]int{}, 0
	zeroIsUnset := hasTime(request.Latencies)
	for player, latencies := range request.Latencies {
		if !slices.Contains(request.Players, player) {
			return nil, fmt.Errorf("%s is not one of the players", limits.Quote(player))
		}
		figures := 0
		for region, ms := range latencies {
			if !(ms >= 0) {
				return nil, fmt.Errorf("%v for %s is not a time; leave out a region that cannot be reached", ms, limits.Quote(region))
			}
			if ms > 0 || !zeroIsUnset {
				worst[region], measured[region], figures = max(worst[region], ms), measured[region]+1, figures+1
			}
		}
		players += min(1, figures)
	}
	if players == 0 {
		return nil, errors.New("has no region for any player")
	}
	maps.DeleteFunc(worst, func(region string, ms float64) bool {
		return measured[region] < players || request.MaxLatencyMS > 0 && ms > float64(request.MaxLatencyMS)
	})
	return slices.SortedFunc(maps.Keys(worst), func(a, b string) int {
		return cmp.Or(cmp.Compare(worst[a], worst[b]), cmp.Compare(a, b))
	}), nil
}

func hasTime(byPlayer map[string]map[string]float64) bool {
	for _, latencies := range byPlayer {
		for _, ms := range latencies {
			if ms > 0 {
				return true
			}
		}
	}
	return false
}
