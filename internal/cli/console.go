package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// After the last line, a console waits for answers until the server has been quiet for a while, but not for ever.
const consoleQuiet, consoleLinger = time.Second, 5 * time.Second

func consoleCommand() *cobra.Command {
	cmd := roomVerb("console FLEET/ROOM", "Send lines to a hosted room's server, and show its output", func(ctx context.Context, r *remote, id roomID) error {
		return runConsole(ctx, r, id, os.Stdin)
	})
	cmd.Long = "Send each line of the input to a hosted room's server, and show its output from now on.\n" +
		"Ctrl-D or Ctrl-C leaves the console, and the server runs on. Each line goes into the audit log."
	cmd.Example = "  usher console arena/eu-1\n  echo status | usher console arena/eu-1"
	remoteFlags(cmd)
	_ = cmd.PersistentFlags().MarkHidden("json") // the output is the server's
	return cmd
}

func runConsole(ctx context.Context, r *remote, id roomID, input io.Reader) error {
	process, err := findProcess(ctx, r, id.fleet, id.name)
	if err != nil {
		return err
	}
	open, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	log, err := r.Logs(open, id.fleet, process, api.LogsQuery{Follow: true, Tail: new(0)})
	if err != nil {
		return err
	}
	defer log.Close()
	heard := make(noticer, 1)
	go func() {
		err := sendLines(open, r, id, input)
		if err == nil {
			heard.awaitQuiet()
		}
		leave(err)
	}()
	if err = copyLog(r.stdout, io.TeeReader(log, heard)); open.Err() == nil {
		return err
	} else if cause := context.Cause(open); ctx.Err() == nil && cause != context.Canceled { //nolint:errorlint // leave(nil) gives this very error
		return cause
	}
	return nil
}

func sendLines(ctx context.Context, r *remote, id roomID, input io.Reader) error {
	lines := bufio.NewScanner(input)
	for lines.Scan() {
		if line := strings.TrimPrefix(lines.Text(), "\ufeff"); !isBlank(line) {
			if err := r.Console(ctx, id.fleet, id.name, line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// noticer is a writer that only notes that something was written.
type noticer chan struct{}

func (n noticer) Write(text []byte) (int, error) {
	wait.Wake(n)
	return len(text), nil
}

func (n noticer) awaitQuiet() {
	for end := time.Now().Add(consoleLinger); time.Now().Before(end); {
		select {
		case <-n:
		case <-time.After(consoleQuiet):
			return
		}
	}
}
