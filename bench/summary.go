//go:build unix

package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/support/plot"
)

// headlines is the README's table.
func headlines(rows []row) string {
	text := "| Measure | usher | Beside |\n| --- | --- | --- |\n"
	for _, line := range []struct {
		// The last row whose name matches is shown, which is that of the largest size.
		name, label, yardstick string
	}{
		{batchName, "Room beats, $0", "one script call for each room"},
		{singleName, "Room beats, $0", "an empty HTTP handler"},
		{reservationsName, "$0", "an empty HTTP handler"},
		{"(Reservations at .*)" + peerSuffix, "$1", "Colyseus with its Redis driver"},
		{heldName, "$0, each beating every 5 s", ""},
		{memoryName, "$0", ""},
		{"Room in a warm process, SDK on", "From asking for a room to a player inside, in a warm process", ""},
		{"Room in a new plain process, SDK on", "The same in a new process, over the game's own start", ""},
	} {
		name, shown := regexp.MustCompile("^"+line.name+"$"), ""
		for _, r := range rows {
			if !name.MatchString(r.measure) {
				continue
			}
			figure, beside := withoutSpread(r.result), ""
			if line.yardstick != "" {
				figure, beside = withoutSpread(r.usher), figure+" "+line.yardstick+" "
			}
			shown = fmt.Sprintf("| %s | %s | %s|\n", name.ReplaceAllString(r.measure, line.label), figure, beside)
		}
		text += shown
	}
	return text
}

func withoutSpread(cell string) string { return strings.TrimSpace(find(`^([^(;]*)`, cell)) }

// rateChart draws the rows that name a number of rooms.
func rateChart(rows []row) plot.Chart {
	chart := plot.Chart{
		Title: "Rate against room count",
		X:     plot.Axis{Label: "rooms", Log: true}, Y: plot.Axis{Label: "room beats or seats a second", Log: true},
	}
	const rooms = " at ([0-9,]+) rooms"
	for _, line := range []struct {
		name, rows string
		yardstick  bool
	}{
		{"usher's beats", batchName + rooms, false},
		{"the baseline's beats", batchName + rooms, true},
		{"usher's reservations", reservationsName + rooms + "(" + peerSuffix + ")?", false},
		{"Colyseus's reservations", reservationsName + rooms + peerSuffix, true},
	} {
		series := plot.Series{Name: line.name, Dashed: line.yardstick}
		for _, r := range rows {
			cell := r.usher
			if line.yardstick {
				cell = r.yardstick
			}
			if count, rate := find("^"+line.rows+"$", r.measure), rateCell.FindStringSubmatch(cell); count != "" && rate != nil {
				series.Points = append(series.Points, plot.Point{X: number(count), Y: number(rate[1]), Min: number(rate[2]), Max: number(rate[3])})
			}
		}
		slices.SortFunc(series.Points, func(a, b plot.Point) int { return cmp.Compare(a.X, b.X) })
		if series.Points != nil {
			chart.Series = append(chart.Series, series)
		}
	}
	return chart
}

// rateCell matches a rate as [spread] writes it.
var rateCell = regexp.MustCompile(`([0-9,]+)/s \(([0-9,]+)–([0-9,]+)\)`)

func number(digits string) float64 {
	n, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64) // a pattern has matched them
	return n
}
