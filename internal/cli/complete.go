package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// completionPatience is how long a person waits at the Tab key.
const completionPatience = 3 * time.Second

// A lookup finds what a word may become. It offers only valid names, since a shell may expand what it is given.
type lookup func(ctx context.Context, r *remote, typed string) []string

// complete offers nothing when usher cannot be asked.
func complete(find lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		directive := cobra.ShellCompDirectiveNoFileComp
		// Completion does not run the hook that reads them. A bad one is the real command's to report.
		_ = readVariables(cmd.Flags())
		r, err := connect(cmd)
		if err != nil {
			return nil, directive
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		words := slices.DeleteFunc(find(ctx, r, typed), func(word string) bool { return !strings.HasPrefix(word, typed) })
		if len(words) > 0 && strings.HasSuffix(words[0], "/") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return words, directive
	}
}

// completeFirst completes a command's first argument.
func completeFirst(find lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(find)(cmd, args, typed)
	}
}

func completeFlag(cmd *cobra.Command, name string, completion cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, completion) // the caller has just defined the flag
}

func choices(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func fleetNames(ctx context.Context, r *remote, _ string) (names []string) {
	fleets, _ := r.Fleets(ctx)
	for _, fleet := range fleets {
		if limits.CheckName(fleet.Name) == nil {
			names = append(names, fleet.Name)
		}
	}
	return names
}

// roomIDs offers the fleet first, and then its rooms.
func roomIDs(ctx context.Context, r *remote, typed string) (ids []string) {
	fleet, name, hasFleet := strings.Cut(typed, "/")
	if !hasFleet {
		for _, name := range fleetNames(ctx, r, typed) {
			ids = append(ids, name+"/")
		}
		return ids
	}
	page, _ := r.RoomPage(ctx, api.RoomsQuery{Fleet: fleet, Search: name, Sort: "name", Limit: limits.Page})
	for _, room := range page.Rooms {
		if limits.CheckName(room.Fleet) == nil && limits.CheckRoomName(room.Name) == nil {
			ids = append(ids, roomID{room.Fleet, room.Name}.String())
		}
	}
	return ids
}
