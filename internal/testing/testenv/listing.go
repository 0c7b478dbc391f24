package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Updating reports whether `make listings` runs the test, which then writes what it would compare.
func Updating() bool { return os.Getenv("USHER_TEST_UPDATE") != "" }

// Promised fails unless what usher offers is what a file lists. Updating adds lines, and never takes one away.
func Promised(t testing.TB, file string, offered []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil && !Updating() {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range listed {
		if !slices.Contains(offered, line) {
			t.Errorf("%s promises what is gone or has changed: %s", file, line)
		}
	}
	if Updating() {
		all := slices.Compact(slices.Sorted(slices.Values(append(listed, offered...))))
		if err := os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range offered {
		if !slices.Contains(listed, line) {
			t.Errorf("%s lacks this; if it is meant to last, run make listings: %s", file, line)
		}
	}
}
