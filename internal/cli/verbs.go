package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

// group makes a command that has verbs, and lists when it is given none.
func group(name, short string, list func() *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	cmd := list()
	cmd.Use, cmd.Short = name+strings.TrimPrefix(cmd.Use, "list"), short
	remoteFlags(cmd)
	cmd.AddCommand(append(verbs, list())...)
	return cmd
}

// listVerb makes the list of a [group], where that takes no argument.
func listVerb(short string, do func(ctx context.Context, r *remote) error) *cobra.Command {
	run := withRemote(func(ctx context.Context, r *remote, _ []string) error { return do(ctx, r) })
	return &cobra.Command{Use: "list", Short: short, Args: cobra.NoArgs, RunE: run}
}

// verb makes a client command that takes one argument, which find completes.
func verb(use, short string, find lookup, do func(ctx context.Context, r *remote, arg string) error) *cobra.Command {
	run := withRemote(func(ctx context.Context, r *remote, args []string) error { return do(ctx, r, args[0]) })
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirst(find), RunE: run}
}

func fleetVerb(use, short string, do func(ctx context.Context, r *remote, fleet string) error) *cobra.Command {
	return verb(use, short, fleetNames, do)
}

func roomVerb(use, short string, do func(ctx context.Context, r *remote, id roomID) error) *cobra.Command {
	return verb(use, short, roomIDs, func(ctx context.Context, r *remote, arg string) error {
		id, err := parseRoomID(arg)
		if err != nil {
			return err
		}
		return do(ctx, r, id)
	})
}

func processVerb(use, short string, do func(ctx context.Context, r *remote, fleet, id string) error) *cobra.Command {
	return verb(use, short, processIDs, func(ctx context.Context, r *remote, arg string) error {
		fleet, id, err := splitID(arg, "FLEET/PROCESS")
		if err != nil {
			return err
		}
		return do(ctx, r, fleet, id)
	})
}
