package cli

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func deploymentsCommand() *cobra.Command {
	return group("deployments", "List a fleet's deployments", listDeploymentsCommand)
}

func listDeploymentsCommand() *cobra.Command {
	return fleetVerb("list FLEET", "List a fleet's deployments, newest first", listDeployments)
}

func listDeployments(ctx context.Context, r *remote, fleet string) error {
	deployments, err := r.Deployments(ctx, fleet)
	if err == nil && len(deployments) == 0 {
		// The API takes a misspelt name for a fleet that has none.
		_, err = r.Fleet(ctx, fleet)
	}
	if err != nil {
		return err
	}
	r.json(api.DeploymentList{Deployments: deployments})
	t := r.table("VERSION", "STATUS", "PROCESSES", "CREATED", "RUNS", "LABELS")
	for _, d := range deployments {
		t.row(d.Version, d.Status, d.Processes, d.CreatedAt, describeProgram(d), describeLabels(d.Labels))
	}
	t.flush()
	for _, d := range deployments {
		if d.Status == api.DeploymentPending && !r.asJSON {
			if delay := trialDelayOf(ctx, r, fleet, d); delay != "" {
				r.notef("%s", delay)
			}
		}
		// An inactive version starts nothing of its own accord, so its failure is history.
		switch f := d.Failure; {
		case r.asJSON || f == nil || d.Status == api.DeploymentInactive:
		case f.Count == 0:
			r.notef("A process of version %d waits for a machine: %s.", d.Version, f.Error)
		default:
			r.notef("Version %d failed to start (%d in a row, last at %s): %s. See 'usher processes show %s/%s'.",
				d.Version, f.Count, formatTime(f.At), f.Error, fleet, f.Process)
		}
	}
	return nil
}

func describeLabels(labels map[string]string) string {
	var pairs remarks
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs.add(true, key+"="+labels[key])
	}
	return pairs.String()
}

// describeProgram says what a deployment runs.
func describeProgram(d api.Deployment) string {
	words := make([]string, len(d.Command))
	for i, word := range d.Command {
		if words[i] = word; word == "" || strings.ContainsAny(word, ` "`) {
			words[i] = strconv.Quote(word)
		}
	}
	var parts remarks
	parts.add(d.Image != "", "image "+d.Image)
	parts.add(d.Build != "", "build "+d.Build)
	parts.add(len(words) > 0, strings.Join(words, " "))
	return parts.String()
}
