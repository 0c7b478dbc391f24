package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// sheet holds the values of one scrape, and joins those that come under the same labels.
type sheet struct {
	values     map[series]float64
	histograms map[series]*histogram
}

// series is a figure with its labels' values.
type series struct {
	*figure
	values [4]string
}

type histogram struct {
	count uint64
	sum   float64
	// within has the count up to each bound.
	within map[float64]uint64
}

func newSheet() *sheet {
	return &sheet{values: map[series]float64{}, histograms: map[series]*histogram{}}
}

func (f *figure) with(values []string) series {
	s := series{figure: f}
	copy(s.values[:], values)
	return s
}

func (s *sheet) add(f *figure, value float64, labels ...string) { s.values[f.with(labels)] += value }

// raise is add for a figure of which the largest counts.
func (s *sheet) raise(f *figure, value float64, labels ...string) {
	key := f.with(labels)
	s.values[key] = max(s.values[key], value)
}

func (s *sheet) histogram(f *figure, labels ...string) *histogram {
	key := f.with(labels)
	if s.histograms[key] == nil {
		s.histograms[key] = &histogram{within: map[float64]uint64{}}
	}
	return s.histograms[key]
}

// Describe sends nothing, since what a sheet holds varies.
func (*sheet) Describe(chan<- *prometheus.Desc) {}

// Collect sends what the sheet holds.
func (s *sheet) Collect(out chan<- prometheus.Metric) {
	descs := map[*figure]*prometheus.Desc{}
	describe := func(key series) (*prometheus.Desc, []string) {
		names := strings.Fields(key.labels)
		if descs[key.figure] == nil {
			descs[key.figure] = prometheus.NewDesc(key.name, key.help, names, nil)
		}
		return descs[key.figure], key.values[:len(names)]
	}
	for key, value := range s.values {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(key.name, "_total") {
			kind = prometheus.CounterValue
		}
		desc, labels := describe(key)
		out <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
	}
	for key, h := range s.histograms {
		desc, labels := describe(key)
		out <- prometheus.MustNewConstHistogram(desc, h.count, h.sum, h.within, labels...)
	}
}
