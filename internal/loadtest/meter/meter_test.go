package meter

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/loadtest/result"
)

func TestGeneratorIsBlamedOnlyForItsOwnLateness(t *testing.T) {
	for _, c := range []struct {
		lag, p99, cores float64
		want            string
	}{
		{1, 1.5, 0.2, ""}, {20, 3000, 0.2, ""}, {200, 220, 0.2, "could not keep its schedule"}, {1, 50, 1.95, "ran out of CPU"},
	} {
		got := judge(result.Latency{P99: c.lag}, c.p99, c.cores, 2)
		if got.Bottleneck != (c.want != "") || !strings.Contains(got.Detail, c.want) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
