package metrics

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestWhatIsPastTheCapsAddsUpUnderOther(t *testing.T) {
	const count, regionsEach = 5 * mostFleets, 20
	r := &reading{up: true}
	for i := range count {
		warm := map[string]float64{}
		for j := range regionsEach {
			warm[fmt.Sprint("region-", i%10*regionsEach+j)] = 1
		}
		r.machines = append(r.machines, api.Machine{Region: fmt.Sprint("region-", i), Ports: api.Usage{Free: 1}})
		r.fleets = append(r.fleets, fleetReading{
			Fleet: store.Fleet{Env: "dev", Name: fmt.Sprint("fleet-", i)}, read: true,
			figures: &fleetFigures{Players: 1, Hosting: &hostingFigures{MissingWarm: warm}},
		})
	}
	s := newSheet()
	r.show(s, store.Reach{})
	for f, want := range map[*figure]struct{ series, sum float64 }{
		players:     {mostFleets + 1, count},
		freePorts:   {mostRegions + 1, count},
		missingWarm: {mostFleetRegions + mostFleets + 1, count * regionsEach},
	} {
		var series, sum float64
		for key, value := range s.values {
			if key.figure == f {
				series, sum = series+1, sum+value
			}
		}
		if series > want.series || sum != want.sum {
			t.Errorf("%s has %v series that add up to %v, want %+v", f.name, series, sum, want)
		}
	}
}

func TestReaperLagIsTheAgeOfTheOldestDeadline(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		var now atomic.Int64
		now.Store(1_800_000_000_123)
		// The reaper is held in its first pass, so that none can catch up.
		held, release := make(chan struct{}, 1), make(chan struct{})
		var readings atomic.Int64
		st, err := store.Open(t.Context(), store.Options{
			URL: url, Clock: func() time.Time { return time.UnixMilli(now.Load()) },
			Observe: func(script string, _ time.Duration) {
				switch script {
				case "read_metrics":
					readings.Add(1)
				case "sweep":
					select {
					case held <- struct{}{}:
					default:
					}
					<-release
				}
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		registry := rooms.New(st)
		defer registry.Close()
		defer close(release)
		if _, err := registry.BeatJSON(t.Context(), store.Caller{}, store.Fleet{Env: "dev", Name: "arena"}, []byte(`{"instance":"pod","rooms":[{"name":"m","capacity":2}]}`)); err != nil {
			t.Fatal(err)
		}
		<-held
		now.Add(15_000 + 7_000)

		r := &reader{store: st, pool: pool.New(st)}
		var scrapes sync.WaitGroup
		const scrapers = 20
		for range scrapers {
			scrapes.Go(func() {
				s := newSheet()
				r.recent().show(s, store.Reach{})
				if lag := s.values[reaperLag.with([]string{"dev", "arena"})]; lag != 7 {
					t.Errorf("the lag is %v s, want 7", lag)
				}
			})
		}
		scrapes.Wait()
		if n := readings.Load(); n > scrapers/2 {
			t.Errorf("%d scrapes made %d readings", scrapers, n)
		}
	})
}
