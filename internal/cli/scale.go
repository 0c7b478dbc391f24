package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	warmPercentUsage = "in each region of --warm, keep this `PERCENT` of the processes in use warm, if that is more"
	warmMaxUsage     = "--warm-percent keeps at most `N` warm in a region (default 1000)"
)

func warmFlag(flags *pflag.FlagSet, warm map[string]int) {
	flags.Func("warm", "keep empty processes ready, as `REGION=N`; may be repeated", func(pair string) (err error) {
		region, count, _ := strings.Cut(pair, "=")
		if warm[region], err = parseCount(count); err != nil {
			return errors.New("it is not REGION=N, such as eu=2")
		}
		return limits.CheckName(region)
	})
}

// noteEmptyRegions shows up a mistyped region. It is no error, since machines may come later.
func noteEmptyRegions(ctx context.Context, r *remote, warm map[string]int) {
	if len(warm) == 0 {
		return
	}
	machines, _ := r.Machines(ctx) // without them there is nothing to compare with
	regions := map[string]bool{}
	for _, m := range machines {
		regions[m.Region] = true
	}
	for _, region := range slices.Sorted(maps.Keys(warm)) {
		if warm[region] > 0 && len(regions) > 0 && !regions[region] {
			r.notef("Nothing is warm in %s until a machine joins there. There are machines in: %s. If it is a mistake, give --warm %[1]s=0.",
				region, strings.Join(slices.Sorted(maps.Keys(regions)), ", "))
		}
	}
}

func scaleCommand() *cobra.Command {
	scale := api.DeploymentScale{Warm: map[string]int{}}
	cmd := fleetVerb("scale FLEET", "Change the current version's warm processes and its limit, with no new version", func(ctx context.Context, r *remote, fleet string) error {
		if len(scale.Warm) == 0 && scale.WarmPercent == nil && scale.WarmMax == nil && scale.MaxProcesses == nil {
			return usagef("give --warm, --warm-percent, --warm-max or --max-processes")
		}
		current, err := currentDeployment(ctx, r, fleet)
		if err != nil {
			return err
		}
		if current == nil {
			return api.ErrNoDeployment.Errorf("fleet %s has no current deployment", fleet)
		}
		d, err := r.Scale(ctx, fleet, current.Version, scale)
		if err == nil {
			noteEmptyRegions(ctx, r, d.Warm)
			r.result(d, fmt.Sprintf("Scaled version %d of %s", d.Version, fleet))
		}
		return err
	})
	cmd.Example = "  usher scale arena --warm eu=2 --warm-percent 20 --warm-max 50 --max-processes 500"
	flags := cmd.Flags()
	warmFlag(flags, scale.Warm)
	optionalFlag(flags, &scale.WarmPercent, "warm-percent", warmPercentUsage, parseCount)
	optionalFlag(flags, &scale.WarmMax, "warm-max", warmMaxUsage, parseCount)
	optionalFlag(flags, &scale.MaxProcesses, "max-processes", "the fleet has at most `N` processes", parseCount)
	scopeVariables(flags, "scale")
	remoteFlags(cmd)
	return cmd
}
