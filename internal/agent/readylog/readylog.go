// Package readylog looks in a server's output for the line which says that it is ready.
package readylog

import (
	"bytes"
	"regexp"
	"sync/atomic"
)

// longestLine is as much of a line as is looked at.
const longestLine = 16 << 10

// drawing is what a server adds for a terminal.
var drawing = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\r`)

// Matcher takes output from one goroutine at a time.
type Matcher struct {
	pattern *regexp.Regexp
	// line is the last one, until it ends. A prompt may never do so.
	line    []byte
	matched atomic.Bool
}

// New returns a matcher of a regular expression.
func New(pattern string) (*Matcher, error) {
	compiled, err := regexp.Compile(pattern)
	return &Matcher{pattern: compiled}, err
}

// Matched reports whether a line has.
func (m *Matcher) Matched() bool { return m.matched.Load() }

func (m *Matcher) Write(output []byte) (int, error) {
	for part := range bytes.Lines(output) {
		if m.Matched() {
			break
		}
		text, ends := bytes.CutSuffix(part, []byte("\n"))
		m.line = append(m.line, text[:min(len(text), longestLine-len(m.line))]...)
		if m.matched.Store(m.pattern.Match(drawing.ReplaceAll(m.line, nil))); ends {
			m.line = m.line[:0]
		}
	}
	return len(output), nil
}
