package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func deleteRoom(ctx context.Context, r *remote, id roomID) error {
	err := r.DeleteRoom(ctx, id.fleet, id.name)
	if err == nil {
		r.done("room.delete", id.String(), "Closing "+id.String())
	}
	return err
}

func suspendRoom(ctx context.Context, r *remote, id roomID) error {
	err := r.SuspendRoom(ctx, id.fleet, id.name)
	if err == nil {
		r.done("room.suspend", id.String(), "Suspended "+id.String())
	}
	return err
}

func kickCommand() *cobra.Command {
	var noBan, undo bool
	cmd := &cobra.Command{
		Use:               "kick FLEET/NAME PLAYER",
		Short:             "Remove a player, and keep them out while the room lives",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeFirst(roomIDs),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			id, err := parseRoomID(args[0])
			if err != nil {
				return err
			}
			player := args[1]
			switch {
			case undo && noBan:
				return usagef("give --no-ban or --undo, not both")
			case undo:
				return restorePlayer(ctx, r, id, player)
			case noBan:
				return kickPlayer(ctx, r, id, player)
			}
			before, readErr := r.Room(ctx, id.fleet, id.name)
			if err := r.RemovePlayer(ctx, id.fleet, id.name, player); err != nil {
				return err
			}
			if readErr == nil && !slices.ContainsFunc(before.Roster, func(e api.RosterEntry) bool { return e.Player == player }) {
				r.notef("%s was not on the roster, and is kept out all the same.", player)
			}
			r.commanded(ctx, id, "player.remove", id.String()+"/"+player, fmt.Sprintf("Removed %s from %s", player, id))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&noBan, "no-ban", false, "only disconnect the player, who may come back")
	cmd.Flags().BoolVar(&undo, "undo", false, "let a removed player come back")
	scopeVariables(cmd.Flags(), "kick")
	return cmd
}

func kickPlayer(ctx context.Context, r *remote, id roomID, player string) error {
	err := r.KickPlayer(ctx, id.fleet, id.name, player)
	if err == nil {
		r.commanded(ctx, id, "player.kick", id.String()+"/"+player, fmt.Sprintf("Kicked %s from %s, if they were inside; they may come back", player, id))
	}
	return err
}

func restorePlayer(ctx context.Context, r *remote, id roomID, player string) error {
	undone, err := r.RestorePlayer(ctx, id.fleet, id.name, player)
	sentence := fmt.Sprintf("%s may come back to %s", player, id)
	if !undone {
		sentence = fmt.Sprintf("%s was not removed from %s", player, id)
	}
	if err == nil {
		r.done("player.restore", id.String()+"/"+player, sentence)
	}
	return err
}

func drainRoomCommand() *cobra.Command {
	var drain drainFlags
	cmd := roomVerb("drain FLEET/NAME", "Give a room no new players", func(ctx context.Context, r *remote, id roomID) error {
		if drain.undo {
			return undrainRoom(ctx, r, id)
		}
		if err := r.DrainRoom(ctx, id.fleet, id.name, api.RoomDrain{ClosesInMS: drain.closesInMS}); err != nil {
			return err
		}
		r.commanded(ctx, id, "room.drain", id.String(), "Draining "+id.String()+describeDeadline(drain.closesInMS))
		return nil
	})
	drain.define(cmd)
	return cmd
}

// undrainRoom looks before and after, since a room can drain for other causes too.
func undrainRoom(ctx context.Context, r *remote, id roomID) error {
	before, beforeErr := r.Room(ctx, id.fleet, id.name)
	if err := r.UndrainRoom(ctx, id.fleet, id.name); err != nil {
		return err
	}
	// The action stands even if the room can no longer be read.
	after, _ := r.Room(ctx, id.fleet, id.name)
	sentence := "Undid the drain of " + id.String()
	switch {
	case after.Drain != nil:
		sentence = id.String() + " has no drain of its own now"
		defer r.notef("Still draining, because of its fleet, its lifetime or its server: %s%s", id, describeDeadline(after.Drain.ClosesInMS))
	case beforeErr == nil && before.Drain == nil:
		sentence = id.String() + " was not draining"
	}
	r.done("room.undrain", id.String(), sentence)
	return nil
}

// commanded confirms an action that counts on the room's server, and warns if that cannot hear it.
func (r *remote) commanded(ctx context.Context, id roomID, action, target, sentence string) {
	r.done(action, target, sentence)
	// The action stands even if the room can no longer be read.
	if room, err := r.Room(ctx, id.fleet, id.name); err == nil {
		warnIfDeaf(r.output, room)
	}
}
