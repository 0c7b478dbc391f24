// Package plot draws line charts as SVG that needs no script, font or other file.
package plot

import (
	"fmt"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chart is lines over two axes, with a legend.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// Series is one line. A point that its axes cannot show, as NaN, or 0 on a log axis, leaves a gap.
type Series struct {
	Name   string
	Points []Point
	// Dashed draws the line in dashes, and in the colour of the one before it, with which it is to be compared.
	Dashed bool
}

// Point has a bar from Min to Max, if Max is the greater.
type Point struct{ X, Y, Min, Max float64 }

// Sizes are in pixels.
const (
	width, plotHeight = 720, 250
	left, right, top  = 76, width - 36, 46
	bottom            = top + plotHeight
	legendTop         = bottom + 68
	legendRow         = 20
	// letter is a generous width of one letter, since the reader's font is unknown.
	letter = 7.2
	// mostMarked is the most points of a line that still get marks.
	mostMarked = 24
	colours    = 6
)

// The chart has its own background, since a page's theme need not be the system's.
const style = `.plot{--bg:#fff;--ink:#1f2328;--dim:#59636e;--grid:#e3e6ea;` +
	`--c0:#0969b8;--c1:#c9500a;--c2:#0b8560;--c3:#a8449a;--c4:#8f7400;--c5:#57606a;font:13px system-ui,sans-serif}` +
	`@media(prefers-color-scheme:dark){.plot{--bg:#161b22;--ink:#e6edf3;--dim:#9ba5b0;--grid:#2c333c;` +
	`--c0:#58aefc;--c1:#ff9a52;--c2:#3fcf9c;--c3:#e58fd8;--c4:#dcc54a;--c5:#b3bcc6}}` +
	`.plot .bg{fill:var(--bg)}.plot text{fill:var(--dim)}.plot .ink{fill:var(--ink)}.plot .title{font-size:15px;font-weight:600}` +
	`.plot .grid{stroke:var(--grid)}.plot .line{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}` +
	`.plot .dashed{stroke-dasharray:6 4}.plot .bar{stroke:currentColor;stroke-width:1.2}.plot .mark{fill:currentColor}` +
	`.plot .hollow{fill:var(--bg);stroke:currentColor;stroke-width:1.5}` +
	`.plot .c0{color:var(--c0)}.plot .c1{color:var(--c1)}.plot .c2{color:var(--c2)}` +
	`.plot .c3{color:var(--c3)}.plot .c4{color:var(--c4)}.plot .c5{color:var(--c5)}`

// shapes tell lines apart without colour. Each is a path from the point.
var shapes = [colours]string{
	"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0", "m-3.2 -3.2h6.4v6.4h-6.4z", "m0 -4.5l4.2 7.5h-8.4z",
	"m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z", "m0 4.5l4.2 -7.5h-8.4z", "m4.5 0l-7.5 4.2v-8.4z",
}

type canvas struct {
	strings.Builder
	x, y scale
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// SVG draws the chart, for a file or to stand inside HTML. Its texts are escaped.
func (chart Chart) SVG() string {
	var xs, ys []float64
	for _, series := range chart.Series {
		for _, p := range series.Points {
			if chart.X.shows(p.X) && chart.Y.shows(p.Y) {
				xs, ys = append(xs, p.X), append(ys, p.Y)
				if p.Max > p.Min {
					ys = append(ys, p.Min, p.Max)
				}
			}
		}
	}
	c := &canvas{x: chart.X.scale(xs, left, right), y: chart.Y.scale(ys, bottom, top)}
	c.add(`<text class="ink title" x="16" y="26">%s</text>`, escape(chart.Title))
	c.axes()
	height := c.lines(chart.Series)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">`+
		"\n<title>%[3]s</title>\n<style>%[4]s</style>\n"+`<rect class="bg" width="%[1]d" height="%[2]d" rx="8"/>`+"\n%[5]s</svg>\n",
		width, height, escape(chart.Title), style, c.String())
}

func (c *canvas) axes() {
	for _, tick := range c.x.ticks {
		c.add(`<path class="grid" d="M%.1[1]f %[2]dV%[3]d"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%[5]s</text>`,
			c.x.at(tick), top, bottom, bottom+19, escape(c.x.format(tick)))
	}
	for _, tick := range c.y.ticks {
		c.add(`<path class="grid" d="M%[2]d %.1[1]fH%[3]d"/><text x="%[4]d" y="%.1[1]f" dy="4" text-anchor="end">%[5]s</text>`,
			c.y.at(tick), left, right, left-8, escape(c.y.format(tick)))
	}
	c.add(`<text x="%d" y="%d" text-anchor="middle">%s</text>`, (left+right)/2, bottom+40, escape(c.x.Label))
	c.add(`<text transform="translate(19 %d) rotate(-90)" text-anchor="middle">%s</text>`, (top+bottom)/2, escape(c.y.Label))
}

// lines draws each series with its entry in the legend, and returns the height that the chart needs.
func (c *canvas) lines(all []Series) int {
	x, y, colour := float64(left), legendTop, -1
	for _, series := range all {
		class, mark := "line", "mark"
		if series.Dashed {
			class, mark = "line dashed", "hollow"
		}
		if !series.Dashed || colour < 0 {
			colour = (colour + 1) % colours
		}
		entry := 50 + letter*float64(utf8.RuneCountInString(series.Name))
		if x > left && x+entry > width {
			x, y = left, y+legendRow
		}
		c.add(`<g class="c%d">`, colour)
		c.line(series, class, mark, shapes[colour])
		c.add(`<path class="%s" d="M%.1f %dh26"/>`, class, x, y-4)
		if len(series.Points) <= mostMarked {
			c.add(`<path class="%s" d="M%.1f %d%s"/>`, mark, x+13, y-4, shapes[colour])
		}
		c.add(`<text class="ink" x="%.1f" y="%d">%s</text></g>`, x+32, y, escape(series.Name))
		x += entry
	}
	return y + 16
}

func (c *canvas) line(series Series, class, mark, shape string) {
	shown := func(i int) bool {
		return i >= 0 && i < len(series.Points) && c.x.shows(series.Points[i].X) && c.y.shows(series.Points[i].Y)
	}
	var path, marks strings.Builder
	for i, p := range series.Points {
		if !shown(i) {
			continue
		}
		x, y, verb := c.x.at(p.X), c.y.at(p.Y), 'M'
		if shown(i - 1) {
			verb = 'L'
		}
		fmt.Fprintf(&path, "%c%.1f %.1f", verb, x, y)
		if p.Max > p.Min && c.y.shows(p.Min) && c.y.shows(p.Max) {
			c.add(`<path class="bar" d="M%.1f %.1fh10m-5 0V%.1fm-5 0h10"/>`, x-5, c.y.at(p.Min), c.y.at(p.Max))
		}
		// A point between two gaps has no line to show it.
		if len(series.Points) <= mostMarked || !shown(i-1) && !shown(i+1) {
			fmt.Fprintf(&marks, `<path class="%s" d="M%.1f %.1f%s"><title>%s</title></path>`, mark, x, y, shape,
				escape(series.Name+": "+c.y.format(p.Y)+" at "+c.x.format(p.X)))
		}
	}
	c.add(`<path class="%s" d="%s"/>%s`, class, path.String(), marks.String())
}

// escape also replaces the characters that XML forbids.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, text))
}
