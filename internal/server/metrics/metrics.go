// Package metrics writes what a front end counts and what its store holds as Prometheus text.
// docs/metrics.md describes each figure.
package metrics

import (
	"io"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// ContentType is that of a scrape.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Metrics answers the scrapes of one front end.
type Metrics struct {
	started time.Time
	own     *prometheus.Registry
	scripts *prometheus.HistogramVec
	reader  reader
	load    func() Load

	mu     sync.Mutex
	routes map[string]*Answers
}

// New returns the metrics of a front end, which need [Metrics.Watch] before the first scrape.
func New() *Metrics {
	m := &Metrics{started: time.Now(), own: prometheus.NewRegistry(), routes: map[string]*Answers{}}
	m.scripts = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "usher_script_duration_seconds",
		Help:    "Time of a script call, with the way to the store and back.",
		Buckets: []float64{.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 2.5},
	}, []string{"script"})
	m.own.MustRegister(m.scripts, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// ObserveScript is for [store.Options.Observe].
func (m *Metrics) ObserveScript(script string, took time.Duration) {
	m.scripts.WithLabelValues(script).Observe(took.Seconds())
}

// Watch says what a scrape reads.
func (m *Metrics) Watch(s *store.Store, machines *pool.Pool, load func() Load) {
	m.reader.store, m.reader.pool, m.load = s, machines, load
}

// Write writes one scrape for a key of some reach. The front end's own figures span all fleets, so a
// key that is confined gets none of them.
func (m *Metrics) Write(w io.Writer, reach store.Reach) error {
	s, scrape := newSheet(), prometheus.NewRegistry()
	m.reader.recent().show(s, reach)
	sources := prometheus.Gatherers{scrape}
	if reach == (store.Reach{}) {
		m.showOwn(s)
		sources = append(sources, m.own)
	}
	scrape.MustRegister(s)
	families, err := sources.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

func (m *Metrics) showOwn(s *sheet) {
	s.add(startTime, float64(m.started.UnixMilli())/1000)
	m.showRequests(s)
	m.load().show(s)

	counters := m.reader.store.Counters()
	hits := counters.DigestHits.Load()
	s.add(beats, float64(counters.Beats.Load()))
	s.add(digestHits, float64(hits))
	s.add(roomBeats, float64(hits+counters.Decoded.Load()))

	// A series that starts at 1 shows no rise, so those that alerts watch start at 0.
	for _, outcome := range []api.Code{"ok", api.ErrNoRoom, api.ErrNoCapacity, api.ErrUnavailable} {
		s.add(reservations, 0, string(outcome))
	}
	for outcome, count := range counters.Reservations() {
		s.add(reservations, float64(count), outcome)
	}
	s.add(queueRefusals, float64(m.reader.store.CallsRefused()), "other_calls")
	for _, queue := range counters.Queues() {
		stats := queue.Stats()
		s.add(batches, float64(stats.Calls), queue.Name)
		s.add(batchedJobs, float64(stats.Jobs), queue.Name)
		s.add(queueRefusals, float64(stats.Refused), queue.Name)
		s.add(queueWaiting, float64(stats.Waiting)/float64(queue.CallWeight), queue.Name)
	}
}
