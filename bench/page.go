//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
)

// The markers in Markdown between which the benchmark writes.
const beginMark, endMark = "<!-- bench:begin -->\n", "<!-- bench:end -->"

// table is rows by their heading.
type table map[string][]row

// page is the published table. The plot and the README's headlines are made from its rows,
// so they agree with it, whichever runs those came from. A nil page writes nothing.
type page struct {
	path, setting string
	partial       bool
	// shown has this run's rows over those that the page had, and fresh only the former.
	shown, fresh table
}

// describe gives the sizes of a run on one line, and its machine on a second.
func describe(ctx context.Context, opts options) (string, error) {
	program, err := redisproc.Program()
	if err != nil {
		return "", fmt.Errorf("the benchmark needs redis-server: %w", err)
	}
	redis, err := exec.CommandContext(ctx, program, "--version").Output()
	cpus, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	return fmt.Sprintf("Unless a row says otherwise: %s rooms, %d connections, and the median (lowest–highest) of %d runs of %v. Rooms are held for %g s a run.\n"+
		"The load, usher and Redis %s share %d cores (%s), with %s.",
		thousands(float64(opts.rooms)), connections, opts.runs, opts.duration, opts.hold.Seconds(),
		find(`v=(\S+)`, string(redis)), runtime.NumCPU(), cmp.Or(find(`model name\s*: (.+)`, string(cpus)), runtime.GOARCH), runtime.Version()), err
}

// find returns the first group of the first match, or "".
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// openPage finds what would stop the writing, before anything is measured.
func openPage(path, setting string, partial bool) (*page, error) {
	if path == "" {
		return nil, nil
	}
	p := &page{path: path, setting: setting, partial: partial, shown: table{}, fresh: table{}}
	_, written, _, err := cutMarked(path)
	_, _, _, readmeErr := cutMarked(p.readme())
	if err := cmp.Or(err, readmeErr); err != nil {
		return nil, fmt.Errorf("-write: %w", err)
	}
	sizes, _, _ := strings.Cut(setting, "\n")
	had, _, _ := strings.Cut(strings.TrimSpace(written), "\n")
	if had == sizes {
		p.shown = parseTable(written)
	} else if had != "" && partial {
		return nil, fmt.Errorf("-write with -only needs the sizes of the other rows in %s. %s", path, had)
	}
	return p, nil
}

func (p *page) readme() string { return filepath.Join(filepath.Dir(p.path), "..", "README.md") }

// add writes each row in the place of the one with its name, or at the end of its group.
func (p *page) add(heading string, rows []row) error {
	if p == nil {
		return nil
	}
	p.fresh[heading] = append(p.fresh[heading], rows...)
	for _, r := range rows {
		if at := slices.IndexFunc(p.shown[heading], func(old row) bool { return old.measure == r.measure }); at >= 0 {
			p.shown[heading][at] = r
		} else {
			p.shown[heading] = append(p.shown[heading], r)
		}
	}
	return p.save(p.shown)
}

// finish drops the rows that a whole run no longer gives.
func (p *page) finish() error {
	if p == nil || p.partial {
		return nil
	}
	return p.save(p.fresh)
}

func (p *page) save(t table) error {
	var text strings.Builder
	var rows []row
	fmt.Fprintln(&text, p.setting)
	for _, g := range groups() {
		if len(t[g.heading]) == 0 {
			continue
		}
		lines := pageHead
		for _, r := range t[g.heading] {
			lines += r.markdown() + "\n"
			rows = append(rows, r)
		}
		if g.folded != "" {
			lines = fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n</details>\n", g.folded, lines)
		}
		fmt.Fprintf(&text, "\n### %s\n\n%s", g.heading, lines)
	}
	const plotFile = "rates.svg"
	var plotErr error
	if chart := rateChart(rows); len(chart.Series) > 0 {
		plotErr = os.WriteFile(filepath.Join(filepath.Dir(p.path), plotFile), []byte(chart.SVG()), 0o644)
		fmt.Fprintf(&text, "\n### Rate against room count\n\n![%s](%s)\n", chart.Title, plotFile)
	}
	return cmp.Or(replaceMarked(p.path, text.String()), replaceMarked(p.readme(), headlines(rows)), plotErr)
}

func parseTable(text string) table {
	t, heading := table{}, ""
	for line := range strings.Lines(text) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if name, is := strings.CutPrefix(line, "### "); is {
			heading = strings.TrimSpace(name)
		} else if len(cells) == 6 && !strings.Contains(pageHead, line) {
			t[heading] = append(t[heading], row{measure: cells[1], usher: cells[2], yardstick: cells[3], result: cells[4]})
		}
	}
	return t
}

func cutMarked(path string) (before, marked, after string, err error) {
	text, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(text), beginMark)
	marked, after, found := strings.Cut(rest, endMark)
	if err == nil && !found {
		err = fmt.Errorf("%s needs the lines %s and %s", path, strings.TrimSpace(beginMark), endMark)
	}
	return before, marked, after, err
}

func replaceMarked(path, text string) error {
	before, _, after, err := cutMarked(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(before+beginMark+"\n"+text+"\n"+endMark+after), 0o644)
}
