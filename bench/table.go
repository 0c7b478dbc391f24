//go:build unix

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// row is one line of the table. A row with no target is only reported.
type row struct {
	measure, usher, yardstick, result, target string
	missed                                    bool
}

const (
	// The published page has figures alone. Targets are for those who work on usher.
	pageHead  = "| Measure | usher | Yardstick | Result |\n| --- | --- | --- | --- |\n"
	tableHead = "| Measure | usher | Yardstick | Result | Must reach |\n| --- | --- | --- | --- | --- |\n"
)

// String is the row in Markdown, with its target.
func (r row) String() string {
	if r.missed {
		r.target += ": MISSED"
	}
	return r.markdown(r.target)
}

func (r row) markdown(more ...string) string {
	line := "|"
	for _, cell := range append([]string{r.measure, r.usher, r.yardstick, r.result}, more...) {
		// The cause of a skip may be any text.
		line += strings.Join(slices.Concat([]string{""}, strings.Fields(strings.ReplaceAll(cell, "|", "/")), []string{"|"}), " ")
	}
	return line
}

// misses returns an error that names each row which missed its target.
func misses(rows []row) error {
	var names []string
	for _, r := range rows {
		if r.missed {
			names = append(names, r.measure)
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("missed: %s", strings.Join(names, "; "))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// ratios divides each run by the yardstick's run beside it, and returns the
// median, and the same as text with the lowest and highest.
func ratios(values, yardstick []float64) (float64, string) {
	each := make([]float64, len(values))
	for i := range each {
		each[i] = values[i] / yardstick[i]
	}
	return median(each), fmt.Sprintf("%.2f× (%.2f–%.2f)", median(each), slices.Min(each), slices.Max(each))
}

// rateRow compares rates, of which usher's must be at least so many times the yardstick's.
func rateRow(name, yardstick string, ours, theirs []float64, least float64) row {
	ratio, text := ratios(ours, theirs)
	r := row{measure: name, usher: spread(ours, thousands, "/s"), yardstick: yardstick + " " + spread(theirs, thousands, "/s"), result: text}
	if least > 0 {
		r.target, r.missed = fmt.Sprintf("%g×", least), ratio < least
	}
	return r
}

// growthRow compares the rates at two sizes, as the cost at the first over that at the second.
func growthRow(name, yardstick string, ours, theirs []float64, most float64) row {
	r := rateRow(name, yardstick, ours, theirs, 0)
	cost, text := ratios(theirs, ours)
	r.result, r.target, r.missed = text, fmt.Sprintf("at most %g×", most), !(cost <= most)
	return r
}

// costRow compares times in ms, of which the first may be at most half as long again as the second.
func costRow(name, yardstick string, ours, theirs []float64) row {
	const most = 1.5
	ratio, text := ratios(ours, theirs)
	return row{
		measure: name, usher: fmt.Sprintf("%.2f ms", median(ours)), yardstick: fmt.Sprintf("%s %.2f ms", yardstick, median(theirs)),
		result: text, target: fmt.Sprintf("at most %g×", most), missed: !(ratio <= most),
	}
}

// delayRow gives times in ms, each less the yardstick's beside it if there is one. With a most of 0 it has no target.
func delayRow(name, yardstick string, ours, theirs []float64, most float64) row {
	r, added, format := row{measure: name, usher: fmt.Sprintf("%.1f ms", median(ours))}, slices.Clone(ours), "%.1f ms (%.1f–%.1f)"
	if theirs != nil {
		r.yardstick, format = fmt.Sprintf("%s %.1f ms", yardstick, median(theirs)), "%+.1f ms (%+.1f to %+.1f)"
		for i := range added {
			added[i] -= theirs[i]
		}
	}
	r.result = fmt.Sprintf(format, median(added), slices.Min(added), slices.Max(added))
	if most > 0 {
		r.target, r.missed = fmt.Sprintf("at most %g ms", most), median(added) > most
	}
	return r
}

func skipped(name string, why error) []row {
	return []row{{measure: name, result: "skipped: " + why.Error()}}
}

func msSince(began time.Time) float64 { return time.Since(began).Seconds() * 1000 }

// spread writes the median with its unit, and then the lowest and highest.
func spread(values []float64, write func(float64) string, unit string) string {
	return fmt.Sprintf("%s%s (%s–%s)", write(median(values)), unit, write(slices.Min(values)), write(slices.Max(values)))
}

func tenths(n float64) string { return strconv.FormatFloat(n, 'f', 1, 64) }

func atRooms(rooms int) string { return "at " + thousands(float64(rooms)) + " rooms" }

func thousands(n float64) string { return message.NewPrinter(language.English).Sprintf("%.0f", n) }
