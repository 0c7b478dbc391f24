package result

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"github.com/usher-rooms/usher/internal/support/plot"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// sample is a run that passed, whose thousand beats took from 1 to 1,000 µs.
func sample() *Report {
	h := hdrhistogram.New(1, 1e6, 3)
	for us := range int64(1000) {
		h.RecordValue(us + 1)
	}
	encoded, _ := h.EncodeV2()
	latency := Latency{0.5, 0.9, 0.99, 0.999, 1}
	return &Report{
		Version: format, Seconds: 4, RoomsHeld: 2000, Cleanup: Cleanup{Whole: true},
		Setup:  Setup{Scenario: "steady", Options: map[string]string{"rooms": "2000", "seed": "1"}, Env: "load-1"},
		Checks: []Check{{"rooms present", true, "all"}}, Thresholds: []Check{{"beat.errors<1%", true, "it was 0.5%"}},
		Operations: []Operation{{
			Name: "beat", Count: 1000, Errors: map[string]int64{"timeout": 2, "unavailable": 3}, Rate: 250,
			Latency: latency, Histogram: string(encoded), Series: []Sample{{1, 1000, 5, latency}},
		}, {Name: "reserve"}},
	}
}

func jsonOf(r *Report) string {
	var text strings.Builder
	r.WriteJSON(&text)
	return text.String()
}

func hasRow(p Page, cells ...string) bool {
	return slices.ContainsFunc(p.Tables, func(t Table) bool {
		return slices.ContainsFunc(t.Rows, func(row []string) bool { return slices.Equal(row, cells) })
	})
}

func TestReportIsReadAsWrittenAlsoFromUTF16(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(jsonOf(sample()))
	for _, text := range []string{jsonOf(sample()), wide} {
		if got, err := Read(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, sample()) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestWhatIsNoReportIsRefusedWithTheCause(t *testing.T) {
	good := jsonOf(sample())
	for text, want := range map[string]string{
		`{"version":2,"setup":[]}`: "version 2, and this usher reads up to 1",
		`{"rooms":[]}`:             "lacks version",
		"<!doctype html>":          "no JSON report",
		good[:len(good)/2]:         "unexpected end",
		strings.Replace(good, `"rooms_held": 2000`, `"rooms_held": "many"`, 1): "rooms_held",
		strings.Replace(good, `"HIST`, `"MIST`, 1):                             "operations[0].histogram",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPageShowsWhatWasMeasuredAndNoZerosForWhatWasNot(t *testing.T) {
	p := sample().Page()
	want := [][]string{{"beat", "1,000", "5", "250/s", "0.5ms", "0.9ms", "0.99ms", "0.999ms", "1ms"}}
	if p.Outcome != "passed" || !reflect.DeepEqual(p.Tables[0].Rows, want) || !hasRow(p, "beat", "timeout", "2") {
		t.Errorf("got %s, %v", p.Outcome, p.Tables)
	}
}

func TestEachFlawOfARunIsSaid(t *testing.T) {
	for _, c := range []struct {
		spoil            func(*Report)
		outcome, warning string
	}{
		{func(r *Report) { r.Checks[0].Passed = false }, "failed", "5 of 1,000 operations failed"},
		{func(r *Report) { r.Thresholds[0].Passed = false }, "failed", ""},
		{func(r *Report) { r.Thresholds = nil }, "failed", "5 of 1,000 operations failed"},
		{func(r *Report) { r.Thresholds[0].Name = "reserve.errors<1%" }, "failed", "5 of 1,000 operations failed"},
		{func(r *Report) { r.Thresholds, r.Operations[0].Errors = nil, nil }, "passed", ""},
		{func(r *Report) { r.Cleanup = Cleanup{Detail: "a fleet"} }, "failed", "load-1: a fleet"},
		{func(r *Report) { r.Cleanup.Detail = "a machine stays listed" }, "passed", "a machine stays listed"},
		{func(r *Report) { r.Steps = []Step{{Rooms: 10, Held: true}} }, "passed", "limit was not found"},
		{func(r *Report) { r.Interrupted = true }, "interrupted", "only a part"},
		{func(r *Report) { r.Generator.Bottleneck = true }, "passed", "generator was the bottleneck"},
	} {
		r := sample()
		c.spoil(r)
		p := r.Page()
		if p.Outcome != c.outcome || (r.Failures() == nil) != (c.outcome == "passed") || !strings.Contains(strings.Join(p.Warnings, " "), c.warning) {
			t.Errorf("got %s, %q, %q; want %s, %q", p.Outcome, r.Failures(), p.Warnings, c.outcome, c.warning)
		}
	}
}

func TestComparisonGivesChangesAndNamesDifferencesInSetup(t *testing.T) {
	a, b := sample(), sample()
	a.Operations[0].Errors, b.Operations[0].Errors, b.Setup.Env = nil, nil, "load-2"
	if p := Compare("a", a, "b", b); p.Warnings != nil {
		t.Errorf("like runs have %q", p.Warnings)
	}
	b.Setup.Options = map[string]string{"rooms": "4000", "seed": "1", "reservations": "9"}
	b.Operations[0].Rate, b.Operations[0].Latency.Max, b.Operations[1].Count, b.Interrupted = 200, 3, 7, true
	p := Compare("a", a, "b", b)
	for _, row := range [][]string{
		{"--rooms", "2000", "4000"}, {"beat.rate", "250/s", "200/s", "-20.0%"}, {"beat.max", "1ms", "3ms", "×3"},
		{"reserve.count", "-", "7", "-"}, {"the run", "passed", "interrupted"},
	} {
		if !hasRow(p, row...) {
			t.Errorf("no %q in %q", row, p.Tables)
		}
	}
	if len(p.Warnings) != 2 || p.Warnings[0] != "The set-ups differ in --rooms, --reservations." || !strings.HasPrefix(p.Warnings[1], "B: The run was interrupted") {
		t.Errorf("got %q", p.Warnings)
	}
}

func TestPlotsOfALongRunKeepASpikeAndShowAStall(t *testing.T) {
	r, op := Report{Seconds: 3000.5}, Operation{}
	for second := 1; second <= 3001; second++ {
		if second <= 10 || second > 20 {
			op.Series = append(op.Series, Sample{second, 100, 10, Latency{P99: 1}})
		}
	}
	op.Series[0].Latency.P99 = 900
	rates, latencies := r.rateOverTime(op, succeeded), op.latencyOverTime(p99)
	if len(rates) != mostPoints || rates[0] != (plot.Point{X: 10, Y: 90}) || rates[1].Y != 0 || rates[mostPoints-1].Y != 90 {
		t.Errorf("rates %v", rates)
	}
	if len(latencies) > mostPoints || latencies[0].Y != 900 || latencies[2].Y != 1 {
		t.Errorf("latencies %v", latencies)
	}
}

func TestHTMLHasItsPlotsLoadsNothingAndKeepsTextAsText(t *testing.T) {
	const text = `"></title></svg><script src=x></script><img src=x>`
	r := sample()
	r.Setup = Setup{Scenario: text, URL: text, Env: text, Options: map[string]string{text: text}}
	r.Operations[0].Name, r.Operations[0].Errors[text], r.Checks[0] = text, 1, Check{text, false, text}
	r.Steps, r.Cleanup = []Step{{Rooms: 10, Latency: Latency{P99: 1}, Detail: text}}, Cleanup{Detail: text}
	for _, page := range []Page{r.Page(), Compare(text, r, text, r)} {
		var file bytes.Buffer
		if err := page.WriteHTML(&file); err != nil {
			t.Fatal(err)
		}
		root, _ := html.Parse(&file)
		elements, shown := map[string]int{}, false
		for node := range root.Descendants() {
			elements[node.Data]++
			shown = shown || node.Type == html.TextNode && node.Data == text
			if slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "src" || a.Key == "href" }) {
				t.Errorf("%s refers to %v", node.Data, node.Attr)
			}
		}
		if elements["svg"] != 4 || elements["script"] != 0 || !shown {
			t.Errorf("%d plots, %d scripts, text shown: %v", elements["svg"], elements["script"], shown)
		}
	}
}
