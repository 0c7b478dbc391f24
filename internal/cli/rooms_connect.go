package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

func connectRoomCommand() *cobra.Command {
	var patience time.Duration
	cmd := roomVerb("connect FLEET/NAME", "Print a room's address, and wake it if it is suspended", func(ctx context.Context, r *remote, id roomID) error {
		connection, err := awaitRoom(ctx, r, id, patience)
		if err == nil {
			r.result(connection, describeConnection(connection)...)
		}
		return err
	})
	patienceFlag(cmd.Flags(), &patience)
	scopeVariables(cmd.Flags(), "connect")
	return cmd
}

// patienceFlag defines the wait for a room. Its default leaves time for an image to be pulled or built.
func patienceFlag(flags *pflag.FlagSet, patience *time.Duration) {
	*patience = 10 * time.Minute
	flags.Func("timeout", "wait this `DURATION` for the room to start (default 10m)", func(text string) error {
		ms, err := parseMS(text)
		*patience = time.Duration(ms) * time.Millisecond
		return err
	})
}

// awaitRoom returns the address of an active room, or says why there is none.
func awaitRoom(ctx context.Context, r *remote, id roomID, patience time.Duration) (api.Connection, error) {
	connection, err := connectOrExplain(ctx, r, id, patience)
	goOn := fmt.Sprintf("'usher rooms connect %s' waits again", id)
	switch {
	case errors.Is(err, api.ErrRoomDestroyed):
		err = explainDestroyed(ctx, r, id, err)
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("interrupted; %s", goOn)
	case err == nil && connection.Status != api.StatusActive:
		err = fmt.Errorf("%s is still %s after %s; %s", id, connection.Status, patience, goOn)
	}
	return connection, err
}

// connectOrExplain says meanwhile what a room waits for, whenever that changes.
func connectOrExplain(ctx context.Context, r *remote, id roomID, patience time.Duration) (api.Connection, error) {
	var explaining sync.WaitGroup
	defer explaining.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	explaining.Go(func() {
		for explained := ""; wait.For(ctx, explainEvery); {
			if room, err := r.Room(ctx, id.fleet, id.name); err == nil && room.Waiting != "" && room.Waiting != explained {
				explained = room.Waiting
				r.notef("%s is starting: %s", id, explained)
			}
		}
	})
	return r.Connection(ctx, id.fleet, id.name, patience)
}

// explainDestroyed adds to the refusal what the records of the room and its process still hold.
func explainDestroyed(ctx context.Context, r *remote, id roomID, refusal error) error {
	// A new room may have taken the name already.
	room, err := r.Room(ctx, id.fleet, id.name)
	if err != nil || room.Status != api.StatusDestroyed {
		return refusal
	}
	showLastOutput(ctx, r, id.fleet, room.Instance)
	if room.Error == "" {
		return refusal
	}
	return api.ErrRoomDestroyed.Errorf("%s was destroyed: %s", id, describeEnd(room.EndReason, room.Error))
}

// showLastOutput shows the last lines of a process that failed, if there is one and it has any.
func showLastOutput(ctx context.Context, r *remote, fleet, id string) {
	if id == "" {
		return
	}
	if process, err := r.Process(ctx, fleet, id); err == nil && process.LogTail != "" {
		r.notef("The last output of %s/%s:", fleet, id)
		for _, line := range quotedLog(process.LogTail) {
			r.notef("%s", line)
		}
	}
}

// describeConnection has a line for each port, the main one first.
func describeConnection(c api.Connection) []string {
	lines := []string{describeConnect(api.Connect{Transport: c.Transport, Host: c.Host, Port: c.Port})}
	for _, extra := range c.ExtraPorts {
		lines = append(lines, describeExtraPort(c.Host, extra))
	}
	return lines
}

func describeExtraPort(host string, p api.NamedPort) string {
	return describeConnect(api.Connect{Transport: string(p.Transport), Host: host, Port: p.Port}) + " " + p.Name
}
