// Package metrics writes what usher counts and what its store holds as Prometheus text.
package metrics

import (
	"io"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
)

// ContentType is that of a scrape.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Metrics answers the scrapes of one front end.
type Metrics struct {
	own *prometheus.Registry
}

// New returns the metrics of a front end.
func New() *Metrics {
	m := &Metrics{own: prometheus.NewRegistry()}
	m.own.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Write writes one scrape.
func (m *Metrics) Write(w io.Writer) error {
	families, err := m.own.Gather()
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
