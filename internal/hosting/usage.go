package hosting

import (
	"context"
	"fmt"
	"math"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

var readUsage = store.NewScript[struct{ Samples []string }]("hosting/read_usage")

// measured returns a number of an agent's sample to a thousandth, or 0 for one that cannot be true.
// The rest of that report still counts: a bad sample must not cost a process its life.
func measured(value, most float64) float64 {
	if value > 0 && value <= most {
		return math.Round(value*1000) / 1000
	}
	return 0
}

// Usage returns what a process has used over its life.
func (h *Hosting) Usage(ctx context.Context, fleet store.Fleet, id string) (api.ProcessUsage, error) {
	reply, err := readUsage.Run(ctx, h.store, fleet, store.Request{"process": id})
	if err != nil {
		return api.ProcessUsage{}, err
	}
	samples := make([]api.UsageSample, len(reply.Samples))
	for i := range samples {
		var at int64
		if _, err := fmt.Sscan(reply.Samples[i], &at, &samples[i].CPU, &samples[i].MemoryMB, &samples[i].Connections); err != nil {
			return api.ProcessUsage{}, api.ErrInternal.Errorf("a stored sample cannot be read: %v", err)
		}
		samples[i].At = timeOf(at)
	}
	return api.ProcessUsage{Samples: samples}, nil
}
