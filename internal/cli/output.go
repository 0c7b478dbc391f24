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
// A command gives its result in both forms, and --json chooses which of them is written.
type output struct {
	stdout, stderr io.Writer
	asJSON         bool
	// err is the first failure to write a result.
	err error
}

// json gives a result for programs, as one line.
func (o *output) json(value any) {
	if o.asJSON {
		text, err := json.Marshal(value)
		if o.err = cmp.Or(o.err, err); err == nil {
			o.write(string(extrafields.Spread(text)))
		}
	}
}

// lines gives a result for people.
func (o *output) lines(lines ...string) {
	if !o.asJSON {
		for _, line := range lines {
			o.write(line)
		}
	}
}

// result gives both forms at once.
func (o *output) result(value any, lines ...string) {
	o.json(value)
	o.lines(lines...)
}

func (o *output) write(line string) {
	_, err := fmt.Fprintln(o.stdout, printable(line))
	o.err = cmp.Or(o.err, err)
}

// notef tells a person something that is no part of the result.
func (o *output) notef(format string, args ...any) {
	fmt.Fprintln(o.stderr, printable(fmt.Sprintf(format, args...)))
}

// table aligns rows, for people. Its columns keep their widths from one flush to the next.
type table struct {
	out    *output
	rows   [][]string
	widths []int
}

func (o *output) table(header ...string) *table {
	t := &table{out: o}
	if len(header) > 0 {
		t.add(header)
	}
	return t
}

// row takes texts, numbers and times. What is empty or nil shows as a dash.
func (t *table) row(values ...any) {
	cells := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case api.Time:
			cells[i] = formatTime(v)
		case *api.Time:
			if v != nil {
				cells[i] = formatTime(*v)
			}
		case *int:
			if v != nil {
				cells[i] = strconv.Itoa(*v)
			}
		default:
			cells[i] = fmt.Sprint(v)
		}
	}
	t.add(cells)
}

func (t *table) add(cells []string) {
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
		t.out.lines(strings.Join(row, "  "))
	}
	t.rows = nil
}

func formatTime(at api.Time) string {
	return at.UTC().Format(time.RFC3339)
}

// remarks make a cell out of the things that apply.
type remarks []string

func (r *remarks) add(applies bool, text string) {
	if applies {
		*r = append(*r, text)
	}
}

func (r remarks) String() string { return strings.Join(r, ", ") }
