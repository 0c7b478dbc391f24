package run

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/agent/readylog"
	"github.com/usher-rooms/usher/internal/agent/terminal"
)

// serverConsole stands between the server and this process's standard files, where an option needs that.
type serverConsole struct {
	input    *os.File
	matchers []*readylog.Matcher
	// terminals are the server's ends of what copies reads.
	terminals []*os.File
	copies    sync.WaitGroup
}

func attach(cmd *exec.Cmd, o Options) (c *serverConsole, err error) {
	c = new(serverConsole)
	if o.StopInput+o.KickInput != "" {
		if cmd.Stdin, c.input, err = os.Pipe(); err != nil {
			return nil, err
		}
		// Whole lines are passed on, so that none of usher's lands within one. The server's input never ends.
		go func() {
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				_, _ = c.input.WriteString(lines.Text() + "\n") // a server may not read
			}
		}()
	}
	if o.ReadyLog != "" {
		if cmd.Stdout, err = c.listen(o.ReadyLog, os.Stdout); err == nil {
			cmd.Stderr, err = c.listen(o.ReadyLog, os.Stderr)
		}
	}
	return c, err
}

// listen returns a terminal whose output is matched, and then passed on.
func (c *serverConsole) listen(pattern string, to io.Writer) (*os.File, error) {
	matcher, err := readylog.New(pattern)
	if err != nil {
		return nil, err
	}
	server, output, err := terminal.Open()
	if err != nil {
		return nil, err
	}
	c.matchers, c.terminals = append(c.matchers, matcher), append(c.terminals, server)
	c.copies.Go(func() {
		_, _ = io.Copy(io.MultiWriter(matcher, to), output) // a terminal ends with an error
		_, _ = io.Copy(matcher, output)                     // the server plays on when nobody reads
	})
	return server, nil
}

func (c *serverConsole) saysReady() bool {
	return len(c.matchers) == 0 || slices.ContainsFunc(c.matchers, (*readylog.Matcher).Matched)
}

func (c *serverConsole) say(line string) error {
	// A server that does not read must hold up nothing. Windows has no such deadline.
	_ = c.input.SetWriteDeadline(time.Now().Add(time.Second))
	defer c.input.SetWriteDeadline(time.Time{}) //nolint:errcheck // likewise
	_, err := c.input.WriteString(line + "\n")
	return err
}

// finish passes on the last of the output, unless a process that outlives the server keeps that open.
func (c *serverConsole) finish() {
	for _, terminal := range c.terminals {
		terminal.Close()
	}
	copied := make(chan struct{})
	go func() {
		c.copies.Wait()
		close(copied)
	}()
	select {
	case <-copied:
	case <-time.After(time.Second):
	}
}
