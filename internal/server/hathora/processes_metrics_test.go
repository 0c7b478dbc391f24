package hathora

import (
	"slices"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func TestEachStepOfASeriesHasItsLastSample(t *testing.T) {
	var samples []api.UsageSample
	for second := int64(0); second <= 200; second += 10 {
		samples = append(samples, api.UsageSample{At: api.Time{Time: time.Unix(second, 0)}, CPU: float64(second)})
	}
	q := metricsQuery{names: []string{"cpu"}, start: time.Unix(20, 0), end: time.Unix(150, 0), step: time.Minute}
	if got, want := q.series(samples)["cpu"], []metricPoint{{70, 70}, {130, 130}, {150, 150}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
