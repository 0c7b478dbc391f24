package rooms

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	readCommands = store.NewScript[struct {
		Cursor string
		Rooms  []struct {
			Name, Session string
			Commands      []store.List
		}
	}]("rooms/read_commands")
	// commandCursor has the form that lua/rooms/lib/command_feed.lua gives it.
	commandCursor = regexp.MustCompile(`^(\d{13}\.[\w.:-]{1,100})?$`)
)

// Commands returns those of an instance's rooms that have one newer than the cursor after. It waits for one, but
// no longer than waitMS or than patience lasts.
func (r *Registry) Commands(ctx, patience context.Context, fleet Fleet, instance, after string, waitMS int) (api.CommandList, error) {
	err := cmp.Or(
		fleet.Check(),
		limits.Field("instance", limits.CheckID(instance)),
		limits.Field("wait_ms", limits.CheckRange(int64(waitMS), 0, limits.WaitMS)),
		checkInstance(r.store.Caller, instance),
	)
	if !commandCursor.MatchString(after) {
		err = limits.Field("after", errors.New("is not a cursor of this route"))
	}
	list, owner := api.CommandList{Commands: []api.Command{}, Cursor: after}, record.Owner(r.store.Caller.KeyID)
	if err != nil {
		return list, err
	} else if r.store.Caller.SeesSecrets {
		owner = ""
	}
	err = r.store.AwaitSignal(patience, store.CommandsTopic(fleet, instance), owner+" "+after, time.Duration(waitMS)*time.Millisecond,
		func() (found bool, place string, err error) {
			err = r.readCommands(ctx, fleet, store.Request{"instance": instance, "owner": owner}, &list)
			return len(list.Commands) > 0, owner + " " + list.Cursor, err
		})
	return list, err
}

// readCommands reads on from the list's cursor, until it has found a command or there is no more.
func (r *Registry) readCommands(ctx context.Context, fleet Fleet, request store.Request, list *api.CommandList) error {
	for len(list.Commands) == 0 {
		request["cursor"] = list.Cursor
		reply, err := readCommands.Run(ctx, r.store, fleet, request)
		if err != nil || reply.Cursor == list.Cursor {
			return err
		}
		list.Cursor = reply.Cursor
		for _, room := range reply.Rooms {
			for _, said := range room.Commands {
				command, err := readCommand(room.Name, room.Session, said)
				if err != nil {
					return err
				}
				list.Commands = append(list.Commands, command)
			}
		}
	}
	return nil
}

// readCommand reads one of lua/rooms/lib/commands.lua.
func readCommand(room, session string, said store.List) (command api.Command, err error) {
	var word, cause string
	switch command = (api.Command{Room: room, Session: session, Do: api.Action(said.Word())}); command.Do {
	case api.DoClose:
		err = said.Scan(&word, &command.Reason)
	case api.DoKick:
		err = said.Scan(&word, &command.Player)
	case api.DoDrain:
		var closesIn int64
		err = said.Scan(&word, &cause)
		if command.Drain = (&api.Drain{Cause: api.DrainCause(cause)}); len(said) > 2 {
			err, command.ClosesInMS = said[2:].Scan(&closesIn), &closesIn
		}
	}
	return command, err
}
