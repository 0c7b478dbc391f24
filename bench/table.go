//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// row is one line of the table. A row with no target is only reported.
type row struct {
	measure, usher, yardstick, result, target string
	missed                                    bool
}

// printTable writes Markdown, and returns an error that names each miss.
func printTable(out io.Writer, rows []row) error {
	if len(rows) == 0 {
		return errors.New("no measure was run")
	}
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	fmt.Fprintln(w, "| Measure\t| usher\t| Yardstick\t| Result\t| Must reach\t|")
	fmt.Fprintln(w, "| ---\t| ---\t| ---\t| ---\t| ---\t|")
	var misses []string
	for _, r := range rows {
		if r.missed {
			misses, r.target = append(misses, r.measure), r.target+": MISSED"
		}
		fmt.Fprintf(w, "| %s\t| %s\t| %s\t| %s\t| %s\t|\n", r.measure, r.usher, r.yardstick, r.result, r.target)
	}
	if err := w.Flush(); err != nil || misses == nil {
		return err
	}
	return fmt.Errorf("missed: %s", strings.Join(misses, "; "))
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
	r := row{measure: name, usher: thousands(median(ours)) + "/s", yardstick: yardstick + " " + thousands(median(theirs)) + "/s", result: text}
	if least > 0 {
		r.target, r.missed = fmt.Sprintf("%g×", least), ratio < least
	}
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

func thousands(n float64) string {
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
