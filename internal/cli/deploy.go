package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// deploy is what `usher deploy` was asked for.
type deploy struct {
	fleet, source    string
	request          api.DeploymentRequest
	rollback, noWait bool
	activateVersion  int
}

func deployCommand() *cobra.Command {
	var d deploy
	settings := deploymentFlags(&d.request)
	cmd := &cobra.Command{
		Use:   "deploy --fleet FLEET [FOLDER|PROGRAM|ARCHIVE] [-- COMMAND...]",
		Short: "Make a fleet's next version, or go back to an earlier one",
		Long: "Upload a folder, a program or a tar or tar.gz, or name an image or a program that is on the machines.\n" +
			"A program is its own command, and so is the only executable at the top of a folder or archive with no\n" +
			"Dockerfile; words after -- that start with a dash are then its arguments. {port} becomes the port to bind.\n\n" +
			"A version takes no setting from the one before. A duration is written as 500ms, 30s or 2h.",
		Example: "  usher deploy --fleet arena ./server -- --port {port}\n" +
			"  usher deploy --fleet arena --transport udp ./export -- ./arena.x86_64 -batchmode\n" +
			"  usher deploy --fleet arena --image registry.example/arena:7 --port 7777\n" +
			"  usher deploy --fleet arena -- /opt/arena/server --port {port}\n" +
			"  usher deploy --fleet arena --rollback",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, d.request.Command = args[:dash], args[dash:]
			}
			if len(args) > 1 || slices.Contains(args, "") {
				return errors.New("give one folder, program or archive, and put the command after --")
			}
			d.source = strings.Join(args, "")
			return d.checkActivation(settings)
		},
		RunE: withRemote(func(ctx context.Context, r *remote, _ []string) error { return d.run(ctx, r) }),
	}
	flags := cmd.Flags()
	flags.AddFlagSet(settings)
	flags.StringVar(&d.fleet, "fleet", "", "the `FLEET` to deploy to, which is made if it is new")
	flags.BoolVar(&d.noWait, "no-wait", false, "do not wait for the new version to become current")
	flags.BoolVar(&d.rollback, "rollback", false, "go back to the version that was current before this one")
	positiveFlag(flags, &d.activateVersion, "activate-version", "make version `N` current at once")
	scopeVariables(flags, "deploy")
	_ = cmd.MarkFlagRequired("fleet") // the flag exists
	completeFlag(cmd, "fleet", complete(fleetNames))
	remoteFlags(cmd)
	return cmd
}

func (d *deploy) activates() bool { return d.rollback || d.activateVersion > 0 }

// checkActivation runs before variables are read, so a setting that only stands in one is no mistake.
func (d *deploy) checkActivation(settings *pflag.FlagSet) (err error) {
	settings.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && d.activates() {
			err = fmt.Errorf("--%s is for a new version; an earlier one keeps its settings", flag.Name)
		}
	})
	return err
}

func (d *deploy) check() error {
	if err := limits.CheckName(d.fleet); err != nil {
		return usagef("--fleet: %v", err)
	}
	wanted := d.request
	var sources remarks
	sources.add(d.source != "", limits.Quote(d.source))
	sources.add(wanted.Image != "", "--image")
	sources.add(wanted.Build != "", "--build")
	switch {
	case d.rollback && d.activateVersion > 0:
		return usagef("give --rollback or --activate-version, not both")
	case d.activates() && (d.source != "" || len(wanted.Command) > 0):
		return usagef("--rollback and --activate-version take no files and no command")
	case d.activates():
		return nil
	case len(sources) > 1:
		return usagef("give only one of %s", sources)
	case len(sources) == 0 && len(wanted.Command) == 0:
		return usagef("give a folder, a program or an archive, or --image, or a command after --")
	case d.source == "" && len(wanted.Command) > 0 && lacksProgram(wanted.Command):
		return errNoProgram
	}
	return nil
}

func (d *deploy) run(ctx context.Context, r *remote) error {
	if err := d.check(); err != nil {
		return err
	}
	if d.activates() {
		return d.activate(ctx, r)
	}
	if d.source != "" {
		build, err := upload(ctx, r, d.fleet, d.source, &d.request)
		if err != nil {
			return err
		}
		r.notef("Uploaded build %s (%.1f MiB).", build.ID, float64(build.Size)/(1<<20))
		d.request.Build = build.ID
	}
	made, err := r.Deploy(ctx, d.fleet, d.request)
	if err != nil {
		return err
	}
	if made.Status == api.DeploymentPending && !d.noWait {
		made, err = awaitDeployment(ctx, r, d.fleet, made)
	}
	if err != nil {
		r.json(made)
		return err
	}
	d.show(r, made)
	return nil
}

func (d *deploy) activate(ctx context.Context, r *remote) error {
	version := d.activateVersion
	if d.rollback {
		all, err := r.Deployments(ctx, d.fleet)
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(v api.Deployment) bool { return v.ActivatedAt == nil || v.Status == api.DeploymentCurrent })
		if len(all) == 0 {
			return fmt.Errorf("no other version of %s has been current in environment %s; see 'usher deployments %[1]s'", d.fleet, r.env)
		}
		version = slices.MaxFunc(all, func(a, b api.Deployment) int { return a.ActivatedAt.Compare(b.ActivatedAt.Time) }).Version
	}
	current, err := r.Activate(ctx, d.fleet, version)
	if err == nil {
		d.show(r, current)
	}
	return err
}

func (d *deploy) show(r *remote, v api.Deployment) {
	r.result(v, fmt.Sprintf("Version %d of %s is %s (environment %s)", v.Version, d.fleet, v.Status, r.env))
	if v.Status == api.DeploymentInactive {
		r.notef("To make it current: usher deploy --env %s --fleet %s --activate-version %d", r.env, d.fleet, v.Version)
	}
}
