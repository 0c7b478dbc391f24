package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/usher-rooms/usher/internal/loadtest"
)

// plainProgressEvery spaces the lines of one phase in a pipe or a file.
const plainProgressEvery = 10 * time.Second

// loadProgress keeps one line up to date on a terminal, and elsewhere adds a line now and then.
type loadProgress struct {
	to io.Writer
	// columns is the terminal's width, or 0 for no terminal.
	columns     func() int
	interrupted func() bool

	// last is what was last written, and drawn the length of it that a terminal still shows.
	last  loadtest.Progress
	drawn int
	// warned says that the user has been told what a second Ctrl-C does.
	warned bool
}

func newLoadProgress(ctx context.Context, to io.Writer) *loadProgress {
	return &loadProgress{to: to, interrupted: func() bool { return ctx.Err() != nil }, columns: func() (columns int) {
		if file, ok := to.(*os.File); ok {
			columns, _, _ = term.GetSize(int(file.Fd())) // it fails for what is no terminal
		}
		return max(columns, 0)
	}}
}

func (p *loadProgress) show(now loadtest.Progress) {
	if p.interrupted() && !p.warned {
		p.warned = true
		p.clear()
		fmt.Fprintln(p.to, "Interrupted: cleaning up. A second Ctrl-C quits with no report, and leaves the run's fleets behind.")
	}
	line := describeProgress(now)
	if columns := p.columns(); columns > 0 {
		// A line that wraps cannot be drawn over.
		p.drawn = min(max(p.drawn, len(line)), columns-1)
		fmt.Fprintf(p.to, "\r%-*.*s", p.drawn, p.drawn, line)
	} else if now.Phase != p.last.Phase || now.Elapsed-p.last.Elapsed >= plainProgressEvery {
		p.last = now
		fmt.Fprintln(p.to, line)
	}
}

func (p *loadProgress) clear() {
	if p.drawn > 0 {
		// Two more cover the ^C that a terminal echoes.
		fmt.Fprintf(p.to, "\r%s\r", strings.Repeat(" ", min(p.drawn+2, max(p.columns()-1, 0))))
		p.drawn = 0
	}
}

func describeProgress(p loadtest.Progress) string {
	line := fmt.Sprintf("%s %s: %d", p.Phase, p.Elapsed.Round(time.Second), p.Rooms)
	if p.Phase == loadtest.Filling {
		line += fmt.Sprintf(" of %d", p.Target)
	}
	line += " rooms"
	if p.Phase == loadtest.Measuring && p.Elapsed >= time.Second {
		line += fmt.Sprintf(", %.0f requests/s, p99 %.1fms, %d errors", p.Rate, p.P99.Seconds()*1000, p.Errors)
	}
	return line
}
