package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/wire/limits"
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

// validNames returns the names of those items that pass the check.
func validNames[T any](items []T, check func(string) error, nameOf func(T) string) (names []string) {
	for _, item := range items {
		if name := nameOf(item); check(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

func nothing(context.Context, *remote, string) []string { return nil }

func fleetNames(ctx context.Context, r *remote, _ string) []string {
	fleets, _ := r.Fleets(ctx)
	return validNames(fleets, limits.CheckName, func(f api.Fleet) string { return f.Name })
}

func regionNames(ctx context.Context, r *remote, _ string) []string {
	regions, _ := r.Regions(ctx)
	return validNames(regions, limits.CheckName, func(r api.Region) string { return r.Name })
}

func machineIDs(ctx context.Context, r *remote, _ string) []string {
	machines, _ := r.Machines(ctx)
	return validNames(machines, limits.CheckRoomName, func(m api.Machine) string { return m.ID })
}

func roomIDs(ctx context.Context, r *remote, typed string) []string {
	return inFleet(ctx, r, typed, roomNames)
}

func processIDs(ctx context.Context, r *remote, typed string) []string {
	return inFleet(ctx, r, typed, processNames)
}

func roomAndProcessIDs(ctx context.Context, r *remote, typed string) []string {
	return inFleet(ctx, r, typed, roomNames, processNames)
}

// A fleetLookup is a [lookup] for what follows "FLEET/".
type fleetLookup func(ctx context.Context, r *remote, fleet, typed string) []string

// inFleet offers the fleet first, and then what is in it.
func inFleet(ctx context.Context, r *remote, typed string, finders ...fleetLookup) (ids []string) {
	fleet, rest, hasFleet := strings.Cut(typed, "/")
	if !hasFleet {
		for _, name := range fleetNames(ctx, r, typed) {
			ids = append(ids, name+"/")
		}
		return ids
	}
	for _, find := range finders {
		for _, name := range find(ctx, r, fleet, rest) {
			ids = append(ids, fleet+"/"+name)
		}
	}
	return ids
}

func roomNames(ctx context.Context, r *remote, fleet, typed string) []string {
	q := api.RoomsQuery{Fleet: fleet, Search: typed, Sort: "name", Limit: limits.Page}
	live, _ := r.RoomPage(ctx, q)
	q.Status = api.StatusSuspended
	suspended, _ := r.RoomPage(ctx, q)
	return validNames(slices.Concat(live.Rooms, suspended.Rooms), limits.CheckRoomName, func(r api.Room) string { return r.Name })
}

func processNames(ctx context.Context, r *remote, fleet, _ string) []string {
	page, _ := r.ProcessPage(ctx, fleet, api.ProcessesQuery{Limit: limits.Page})
	return validNames(page.Processes, limits.CheckRoomName, func(p api.Process) string { return p.ID })
}
