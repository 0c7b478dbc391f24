//go:build unix

package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// manual is a README and a page of figures, each with text around its markers.
type manual struct {
	t   *testing.T
	dir string
}

func newManual(t *testing.T) manual {
	m, text := manual{t, t.TempDir()}, []byte("Above.\n"+beginMark+endMark+"\nBelow.\n")
	if err := cmp.Or(
		os.Mkdir(filepath.Join(m.dir, "docs"), 0o700), os.WriteFile(m.page(), text, 0o600), os.WriteFile(filepath.Join(m.dir, "README.md"), text, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m manual) page() string { return filepath.Join(m.dir, "docs", "figures.md") }

// write runs a measure for each row, under one heading. A row with no result fails.
func (m manual) write(setting string, partial bool, rows ...row) error {
	page, err := openPage(m.page(), setting, partial)
	if err != nil {
		return err
	}
	g := group{heading: groups()[0].heading}
	for _, r := range rows {
		g.measures = append(g.measures, measure{r.measure, func(*rig) []row {
			if r.result == "" {
				failf("broke")
			}
			return []row{r}
		}})
	}
	return runGroups(m.t.Context(), io.Discard, []group{g}, page, func(m measure) (rows []row, err error) {
		err = catch(func() { rows = m.run(nil) })
		return rows, err
	})
}

func (m manual) expect(file string, present bool, texts ...string) {
	m.t.Helper()
	got, err := os.ReadFile(filepath.Join(m.dir, file))
	for _, text := range texts {
		if err != nil || strings.Contains(string(got), text) != present {
			m.t.Errorf("%q in %s should be %v: %v\n%s", text, file, present, err, got)
		}
	}
}

func rated(name string, rate, least float64) row {
	return rateRow(name, "other", []float64{rate - 1, rate, rate + 1}, []float64{100, 100, 100}, least)
}

func TestWriteGoesOnPastAFailureAndPublishesNoTarget(t *testing.T) {
	m := newManual(t)
	err := m.write("sizes\nmachine", false,
		row{measure: "first"}, rated(batchName, 900, 10), rated("Reservations at 10,000 rooms"+peerSuffix, 3000, 25))
	if err == nil || err.Error() != "first: broke\nmissed: "+batchName {
		t.Fatal(err)
	}
	m.expect("docs/figures.md", true, "Above.\n", "\nBelow.\n", "sizes\nmachine\n", "](rates.svg)",
		"| 20 rooms a request | 900/s (899–901) | other 100/s (100–100) | 9.00× (8.99–9.01) |\n")
	m.expect("docs/figures.md", false, "10×", "MISSED", "Must reach")
	m.expect("README.md", true, "Above.\n", "\nBelow.\n", "| Reservations at 10,000 rooms | 3,000/s | 30.00× Colyseus")
	m.expect("docs/rates.svg", true, "<svg", "Colyseus")
}

func TestPartialRunRewritesOnlyItsRows(t *testing.T) {
	m := newManual(t)
	_ = m.write("sizes\nold machine", false, rated(batchName, 900, 10), rated(singleName, 70, 0)) // one misses
	if err := m.write("sizes\nnew machine", true, rated(singleName, 80, 0)); err != nil {
		t.Fatal(err)
	}
	m.expect("docs/figures.md", true, "new machine", "| 80/s", "| 900/s")
	m.expect("docs/figures.md", false, "old machine", "| 70/s")
	m.expect("README.md", true, "| 80/s", "| 900/s")

	if err := m.write("other sizes\nmachine", true, rated(singleName, 90, 0)); err == nil {
		t.Error("rows of other sizes were mixed in")
	}
	if err := m.write("sizes\nmachine", false, rated(singleName, 90, 0)); err != nil {
		t.Fatal(err)
	}
	m.expect("docs/figures.md", false, batchName)
}

func TestPublishedPagesCanBeWritten(t *testing.T) {
	if _, err := openPage("../docs/figures.md", "", false); err != nil {
		t.Fatal(err)
	}
}
