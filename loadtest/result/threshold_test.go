package result

import (
	"strings"
	"testing"
)

var operations = []string{"beat", "reserve"}

func TestThresholdsAreJudgedExactly(t *testing.T) {
	for text, want := range map[string]bool{
		"beat.p50<=500us": true, "beat.p50<500us": false, "beat.p90<0.91ms": true, "beat.p90<0.89ms": false,
		"beat.p99 < 1ms": true, "beat.p99>=1s": false, "beat.p99.9>990us": true, "beat.max<1ms": false,
		"beat.rate>=250": true, "beat.rate>250": false, "beat.count>999": true,
		"beat.errors<=5": true, "beat.errors<=0": false, "beat.errors<0.6%": true, "beat.errors<0.5%": false,
		"rooms_held>=2000": true, "rooms_held>2000": false,
		// No reservation was measured.
		"reserve.p99<1h": false, "reserve.errors<=0": false, "reserve.errors<1%": false,
	} {
		threshold, err := ParseThreshold(text, operations)
		if err != nil {
			t.Fatal(err)
		}
		r := sample()
		if r.Judge([]Threshold{threshold}); r.Thresholds[0].Passed != want {
			t.Errorf("got %+v", r.Thresholds)
		}
	}
}

func TestBadThresholdIsRefusedWithWhatWouldBeValid(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "'beat.p99<100ms'",
		"beat.p99":                   "in quotes",
		"beat.errors==0":             "<, <=, > or >=",
		"beat.p99<1s, beat.max<2s":   "one figure",
		"create.p99<1s":              `does not measure "create"; it measures beat, reserve, rooms_held`,
		"beat.p95<1s":                `no figure "p95"; it has count, errors, max, p50, p90, p99, p99.9, rate`,
		"beat.p99<100":               "with its unit",
		"beat.p99>-1s":               "with its unit",
		"beat.rate>1,000":            "plain number",
		"beat.rate>5%":               "plain number",
		"beat.rate<Inf":              "plain number",
		"beat.errors<0":              "<=0",
		"rooms_held>1000000 rooms\n": "one figure",
	} {
		if _, err := ParseThreshold(text, operations); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
