package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector runs until ctx ends. The live heap is mostly a few MB, so at Go's default the collector
// would run many times a second. Full queues make it large, and three times that is too much to spare.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const spare, least, most, step = 192 << 20, 100, 300, 25
	live, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	for tick := time.Tick(250 * time.Millisecond); ; {
		metrics.Read(live)
		fits := int(min(most, 100*spare/max(1, live[0].Value.Uint64())))
		if wanted := max(least, fits/step*step); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
