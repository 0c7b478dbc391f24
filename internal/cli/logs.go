package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func logsCommand() *cobra.Command {
	var q api.LogsQuery
	cmd := verb("logs FLEET/PROCESS|FLEET/ROOM", "Write the output of a hosted process", roomAndProcessIDs, func(ctx context.Context, r *remote, arg string) error {
		fleet, name, err := splitID(arg, "FLEET/PROCESS or FLEET/ROOM")
		if err != nil {
			return err
		}
		err = writeLogs(ctx, r, fleet, name, q)
		if q.Follow && ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupt is how following ends
		}
		return err
	})
	cmd.Long = "Write the output of a hosted process, named by its id or by one of its rooms.\n" +
		"A terminal gets control characters spelt out. A pipe or a file gets the bytes as they are."
	flags := cmd.Flags()
	flags.BoolVarP(&q.Follow, "follow", "f", false, "go on until the process stops")
	optionalFlag(flags, &q.Tail, "tail", "start with the last `N` lines (default: all that is kept)", parseCount)
	scopeVariables(flags, "logs")
	remoteFlags(cmd)
	// USHER_JSON may be set for other commands, and a log is what it is.
	_ = cmd.PersistentFlags().MarkHidden("json")
	return cmd
}

func writeLogs(ctx context.Context, r *remote, fleet, name string, q api.LogsQuery) error {
	process, err := findProcess(ctx, r, fleet, name)
	if err != nil {
		return err
	}
	log, err := r.Logs(ctx, fleet, process, q)
	if err != nil {
		return err
	}
	defer log.Close()
	return copyLog(r.stdout, log)
}

func copyLog(to io.Writer, log io.Reader) error {
	if file, ok := to.(*os.File); ok && (isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd())) {
		return copyPrintable(to, log)
	}
	_, err := io.Copy(to, log)
	return err
}

// findProcess takes a name for a process's id first, and then for a room's name.
func findProcess(ctx context.Context, r *remote, fleet, name string) (id string, err error) {
	_, err = r.Process(ctx, fleet, name)
	if !errors.Is(err, api.ErrNotFound) && !errors.Is(err, api.ErrInvalidRequest) {
		return name, err
	}
	room, err := r.Room(ctx, fleet, name)
	switch {
	case errors.Is(err, api.ErrRoomNotFound):
		return "", api.ErrNotFound.Errorf("%s has no process or room %s", fleet, name)
	case err != nil:
		return "", err
	case room.Hosting == api.HostingExternal:
		return "", fmt.Errorf("%s is external: usher did not start its server, and has none of its output", room.ID)
	case room.Instance == "":
		return "", fmt.Errorf("%s is %s and in no process; 'usher processes %s --status stopped' lists earlier ones", room.ID, room.Status, fleet)
	}
	return room.Instance, nil
}

// quotedLog sets a process's lines apart from usher's own.
func quotedLog(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, "  | "+strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  "))
	}
	return lines
}
