package plot

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type path struct {
	Class string `xml:"class,attr"`
	D     string `xml:"d,attr"`
}

type picture struct {
	Title  string `xml:"title"`
	Series []struct {
		Class string `xml:"class,attr"`
		Name  string `xml:"text"`
		Paths []path `xml:"path"`
	} `xml:"g"`
}

func parse(t *testing.T, chart Chart) (p picture) {
	t.Helper()
	if err := xml.Unmarshal([]byte(chart.SVG()), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestLogAxesSpaceDecadesEvenlyAndBarsSpanTheirRange(t *testing.T) {
	points := []Point{{X: 1, Y: 1}, {X: 100, Y: 100, Min: 1, Max: 10_000}, {X: 10_000, Y: 10_000}}
	paths := parse(t, Chart{X: Axis{Log: true}, Y: Axis{Log: true}, Series: []Series{{Points: points}}}).Series[0].Paths
	for _, want := range []path{{"line", "M76.0 296.0L380.0 171.0L684.0 46.0"}, {"bar", "M375.0 296.0h10m-5 0V46.0m-5 0h10"}} {
		if !slices.Contains(paths, want) {
			t.Errorf("no %v in %v", want, paths)
		}
	}
}

func TestPointThatCannotBeShownLeavesAGap(t *testing.T) {
	for _, y := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		points := []Point{{X: 0, Y: 1}, {X: 1, Y: y}, {X: 2, Y: 1000}}
		paths := parse(t, Chart{Y: Axis{Log: true}, Series: []Series{{Points: points}}}).Series[0].Paths
		if !slices.Contains(paths, path{"line", "M76.0 296.0M684.0 46.0"}) {
			t.Errorf("%v: %v", y, paths)
		}
	}
}

func TestDashedLineSharesTheColourOfTheOneBefore(t *testing.T) {
	s := parse(t, Chart{Series: []Series{{}, {Dashed: true}, {}}}).Series
	if s[0].Class != s[1].Class || s[1].Class == s[2].Class {
		t.Error(s)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</text><script>"a" & b</script>`
	axis := Axis{Label: text, Format: func(float64) string { return text }}
	chart := Chart{Title: text + "\x00", X: axis, Y: axis, Series: []Series{{Name: text, Points: []Point{{X: 1, Y: 1}}}}}
	if p := parse(t, chart); p.Title != text+"\ufffd" || p.Series[0].Name != text || strings.Contains(chart.SVG(), "<script") {
		t.Error(chart.SVG())
	}
}

func TestAnyValuesLieWithinTheirAxis(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1e15, 1e15), 0, 3).Draw(t, "values")
		s := Axis{Log: rapid.Bool().Draw(t, "log")}.scale(values, 0, 100)
		if len(s.ticks) < 2 || len(s.ticks) > 40 {
			t.Fatalf("ticks %v", s.ticks)
		}
		for _, v := range values {
			if at := s.at(v); s.shows(v) && !(at > -0.01 && at < 100.01) {
				t.Fatalf("%v is at %v, with ticks %v", v, at, s.ticks)
			}
		}
	})
}
