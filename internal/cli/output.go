package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/registry/api"
)

// output is the only way from a client command to the terminal, so all that it writes is [printable].
type output struct {
	stdout, stderr io.Writer
	json           bool
	// err is the first failure to write a result.
	err error
}

func (o *output) line(text string) {
	_, err := fmt.Fprintln(o.stdout, printable(text))
	o.err = cmp.Or(o.err, err)
}

// notef tells a person something that is no part of the result.
func (o *output) notef(format string, args ...any) {
	fmt.Fprintln(o.stderr, printable(fmt.Sprintf(format, args...)))
}

// result writes a value as one line of JSON, or else calls forPeople.
func (o *output) result(value any, forPeople func()) {
	if !o.json {
		forPeople()
		return
	}
	text, err := json.Marshal(value)
	if o.err = cmp.Or(o.err, err); err == nil {
		o.line(string(extrafields.Spread(text)))
	}
}

// table aligns rows. Its columns keep their widths from one flush to the next.
type table struct {
	out    *output
	rows   [][]string
	widths []int
}

func (o *output) table(header ...string) *table {
	t := &table{out: o}
	if len(header) > 0 {
		t.row(header...)
	}
	return t
}

func (t *table) row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		row[i] = printable(cmp.Or(cell, "-"))
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(row[i]))
	}
	t.rows = append(t.rows, row)
}

func (t *table) flush() {
	for _, row := range t.rows {
		for i := range len(row) - 1 {
			row[i] = fmt.Sprintf("%-*s", t.widths[i], row[i])
		}
		t.out.line(strings.Join(row, "  "))
	}
	t.rows = nil
}

func formatTime(at api.Time) string {
	return at.UTC().Format(time.RFC3339)
}

func formatTimeIfAny(at *api.Time) string {
	if at == nil {
		return ""
	}
	return formatTime(*at)
}

func formatVersion(version *int) string {
	if version == nil {
		return ""
	}
	return strconv.Itoa(*version)
}

// remarks make a cell out of the things that apply.
type remarks []string

func (r *remarks) add(applies bool, text string) {
	if applies {
		*r = append(*r, text)
	}
}

func (r remarks) String() string { return strings.Join(r, ", ") }
