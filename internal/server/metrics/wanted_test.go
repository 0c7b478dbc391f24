package metrics

import (
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func TestRegionWantsAQuarterToSpareAndEveryMachineThatIsInUse(t *testing.T) {
	using := func(cores float64) api.Machine {
		return api.Machine{Processes: int(cores), CPU: api.Usage{Used: cores, Free: 8 - cores}, Ports: api.Usage{Used: cores, Free: 1000}}
	}
	draining, stale := using(8), using(8)
	draining.Draining, stale.Heartbeat = true, api.HeartbeatStale
	for name, c := range map[string]struct {
		machines  []api.Machine
		lacksWarm bool
		want      float64
	}{
		"empty ones":                {[]api.Machine{using(0), using(0), using(0)}, false, 1},
		"three quarters":            {[]api.Machine{using(8), using(4)}, false, 2},
		"more":                      {[]api.Machine{using(8), using(5)}, false, 3},
		"a match on each":           {[]api.Machine{using(1), using(1), using(1)}, false, 3},
		"one that drains":           {[]api.Machine{draining, using(5)}, false, 3},
		"one that is gone":          {[]api.Machine{stale, using(1)}, false, 1},
		"a process that fits none":  {[]api.Machine{using(5), using(5)}, true, 3},
		"one that would fit no new": {[]api.Machine{using(5), using(0)}, true, 1},
	} {
		d := demand{lacksWarm: c.lacksWarm}
		for _, m := range c.machines {
			d.add(&m)
		}
		if got := d.wanted(); got != c.want {
			t.Errorf("with %s it wants %v, not %v", name, got, c.want)
		}
	}
}
