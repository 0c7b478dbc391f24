package result

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/support/plot"
)

// Page is a report or a comparison as people read it, so that a terminal and a browser say the same.
// Its texts are not escaped, and some came from a server or a file.
type Page struct {
	Title string
	// Outcome is passed, failed or interrupted. A comparison has none.
	Outcome string
	// Warnings are what to know before believing the figures.
	Warnings []string
	Tables   []Table

	failures  []string
	headlines []fact
	charts    []plot.Chart
	setup     Table
}

// Table is rows of cells under a header.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

type fact struct{ Name, Value string }

func (p *Page) add(t Table) {
	if len(t.Rows) > 0 {
		p.Tables = append(p.Tables, t)
	}
}

// Page lays the report out.
func (r *Report) Page() Page {
	p := Page{
		Title:     fmt.Sprintf("%s against %s: %s rooms held, %ss of load", r.Setup.Scenario, r.Setup.URL, whole(r.RoomsHeld), number(r.Seconds)),
		Outcome:   r.outcome(),
		Warnings:  r.warnings(),
		failures:  r.Failures(),
		headlines: r.headlines(),
		charts:    r.charts(),
		setup:     Table{Title: "Set-up", Header: []string{"setting", "value"}},
	}
	p.add(r.operationsTable())
	p.add(r.errorsTable())
	p.add(r.stepsTable())
	p.add(checksTable("Checks", "check", r.Checks))
	p.add(checksTable("Thresholds", "threshold", r.Thresholds))
	for _, f := range slices.Concat(r.Setup.facts(), r.circumstances()) {
		p.setup.Rows = append(p.setup.Rows, []string{f.Name, f.Value})
	}
	return p
}

func (r *Report) outcome() string {
	if r.Interrupted {
		return "interrupted"
	}
	return verdict(len(r.Failures()) == 0)
}

func verdict(passed bool) string {
	if passed {
		return "passed"
	}
	return "failed"
}

func (r *Report) warnings() (warnings []string) {
	add := func(applies bool, text, detail string) {
		if detail != "" {
			text += ": " + strings.TrimSuffix(detail, ".")
		}
		if applies {
			warnings = append(warnings, text+".")
		}
	}
	var count, failed int64
	for _, op := range r.Operations {
		count, failed = count+op.Count, failed+op.Failed()
	}
	add(r.Interrupted, "The run was interrupted, so the figures cover only a part of it", "")
	add(r.Generator.Bottleneck, "The generator was the bottleneck, so usher may be faster than these figures", r.Generator.Detail)
	add(!r.Interrupted && len(r.Steps) > 0 && r.Steps[len(r.Steps)-1].Held, "Every step held, so usher's limit was not found", "raise --rooms")
	add(failed > 0, fmt.Sprintf("%s of %s operations failed", whole(failed), whole(count)), "")
	add(!r.Cleanup.Whole, "The clean-up left something in the environment "+r.Setup.Env, r.Cleanup.Detail)
	add(r.Cleanup.Whole && r.Cleanup.Detail != "", "The clean-up is done", r.Cleanup.Detail)
	return warnings
}

// measured leaves out the operations that never ran, whose zeros would read as speed.
func (r *Report) measured() []Operation {
	return slices.DeleteFunc(slices.Clone(r.Operations), func(op Operation) bool { return op.Count <= 0 })
}

func (r *Report) headlines() []fact {
	facts := []fact{{"rooms held", whole(r.RoomsHeld)}}
	ops := r.measured()
	for _, op := range ops[:min(2, len(ops))] {
		facts = append(facts, fact{op.Name + " rate", perSecond(op.Rate)}, fact{op.Name + " p99", milliseconds(op.Latency.P99)})
	}
	return append(facts, fact{"generator's lag, p99", milliseconds(r.Generator.Lag.P99)})
}

func (r *Report) operationsTable() Table {
	t := Table{Title: "Operations", Header: append([]string{"operation"}, columns...)}
	for _, op := range r.measured() {
		row := []string{op.Name}
		for _, name := range columns {
			row = append(row, figures[name].format(figures[name].of(op)))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (r *Report) errorsTable() Table {
	t := Table{Title: "Errors", Header: []string{"operation", "error", "count"}}
	for _, op := range r.Operations {
		for _, code := range slices.Sorted(maps.Keys(op.Errors)) {
			t.Rows = append(t.Rows, []string{op.Name, code, whole(op.Errors[code])})
		}
	}
	return t
}

func (r *Report) stepsTable() Table {
	t := Table{Title: "Steps", Header: []string{"rooms", "rate", "errors", "p50", "p99", "max", "result", "detail"}}
	for _, s := range r.Steps {
		held := "not held"
		if s.Held {
			held = "held"
		}
		t.Rows = append(t.Rows, []string{whole(s.Rooms), perSecond(s.Rate), whole(s.Failed),
			milliseconds(s.Latency.P50), milliseconds(s.Latency.P99), milliseconds(s.Latency.Max), held, s.Detail})
	}
	return t
}

func checksTable(title, kind string, checks []Check) Table {
	t := Table{Title: title, Header: []string{kind, "result", "detail"}}
	for _, check := range checks {
		t.Rows = append(t.Rows, []string{check.Name, verdict(check.Passed), check.Detail})
	}
	return t
}

// facts are what two runs must share for their figures to mean the same.
func (s Setup) facts() []fact {
	facts := []fact{{"scenario", s.Scenario}}
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		facts = append(facts, fact{"--" + name, s.Options[name]})
	}
	return append(facts,
		fact{"URL", s.URL},
		fact{"generator's machine", fmt.Sprintf("%s/%s, %d cores", s.Machine.OS, s.Machine.Arch, s.Machine.Cores)},
		fact{"generator's version", cmp.Or(s.Machine.Version, "unknown")})
}

// circumstances differ between any two runs.
func (r *Report) circumstances() []fact {
	return []fact{{"environment", r.Setup.Env}, {"started", r.Started.UTC().Format(time.RFC3339)}}
}
