package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Compare lays two reports side by side, as A and B. The names say where each came from.
func Compare(nameA string, a *Report, nameB string, b *Report) Page {
	p := Page{
		Title:  fmt.Sprintf("A is %s, B is %s", nameA, nameB),
		charts: comparedCharts(a, b),
		setup:  sideBySide("Set-up", "setting", slices.Concat(a.Setup.facts(), a.circumstances()), slices.Concat(b.Setup.facts(), b.circumstances())),
	}
	differences := sideBySide("Differences in set-up", "setting", a.Setup.facts(), b.Setup.facts())
	differences.Rows = slices.DeleteFunc(differences.Rows, func(row []string) bool { return row[1] == row[2] })
	var differing []string
	for _, row := range differences.Rows {
		differing = append(differing, row[0])
	}
	if differing != nil {
		p.Warnings = []string{"The set-ups differ in " + strings.Join(differing, ", ") + "."}
	}
	for _, warning := range a.warnings() {
		p.Warnings = append(p.Warnings, "A: "+warning)
	}
	for _, warning := range b.warnings() {
		p.Warnings = append(p.Warnings, "B: "+warning)
	}
	p.add(differences)
	p.add(comparedFigures(a, b))
	p.add(sideBySide("Verdicts", "verdict", a.verdicts(), b.verdicts()))
	return p
}

// absent stands for what only the other run has.
const absent = "-"

func sideBySide(title, kind string, a, b []fact) Table {
	t := Table{Title: title, Header: []string{kind, "A", "B"}}
	rows := map[string][]string{}
	for side, facts := range [][]fact{a, b} {
		for _, f := range facts {
			if rows[f.Name] == nil {
				rows[f.Name] = []string{f.Name, absent, absent}
				t.Rows = append(t.Rows, rows[f.Name])
			}
			rows[f.Name][1+side] = cmp.Or(f.Value, absent)
		}
	}
	return t
}

func (r *Report) verdicts() []fact {
	facts := []fact{{"the run", r.outcome()}}
	for _, check := range slices.Concat(r.Checks, r.Thresholds) {
		facts = append(facts, fact{check.Name, verdict(check.Passed)})
	}
	return facts
}

// namedFigures gives every figure under the name that a threshold knows it by.
func (r *Report) namedFigures() (facts []fact, values map[string]float64) {
	facts, values = []fact{{roomsHeld, whole(r.RoomsHeld)}}, map[string]float64{roomsHeld: float64(r.RoomsHeld)}
	for _, op := range r.measured() {
		for _, column := range columns {
			name, f := op.Name+"."+column, figures[column]
			facts, values[name] = append(facts, fact{name, f.format(f.of(op))}), f.of(op)
		}
	}
	return facts, values
}

func comparedFigures(a, b *Report) Table {
	factsA, valuesA := a.namedFigures()
	factsB, valuesB := b.namedFigures()
	t := sideBySide("Figures", "figure", factsA, factsB)
	t.Header = append(t.Header, "change")
	for i, row := range t.Rows {
		change := absent
		if from, to := valuesA[row[0]], valuesB[row[0]]; row[1] != absent && row[2] != absent {
			change = describeChange(from, to)
		}
		t.Rows[i] = append(row, change)
	}
	return t
}

func describeChange(from, to float64) string {
	switch {
	case from == to:
		return "0%"
	case from == 0:
		return "+" + number(to)
	case to >= 2*from:
		return "×" + number(to/from)
	}
	return fmt.Sprintf("%+.1f%%", 100*(to-from)/from)
}
