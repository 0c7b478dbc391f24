package cli

import (
	"cmp"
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
	fleet, source, file string
	request             api.DeploymentRequest
	resets              []string
	rollback, noWait    bool
	activateVersion     int
}

func deployCommand() *cobra.Command {
	var d deploy
	settings := deploymentFlags(&d.request)
	filterFlag(settings, &d.file, "file", "take all of the deployment from this YAML `FILE`; flags override it")
	settings.Func("reset", "put a `SETTING` back at its default: a field such as query, an entry such as env.NAME, or all; may be repeated", func(text string) error {
		name, err := checkReset(text)
		d.resets = append(d.resets, name)
		return err
	})
	cmd := &cobra.Command{
		Use:   "deploy --fleet FLEET [FOLDER|PROGRAM|ARCHIVE] [-- COMMAND...]",
		Short: "Make a fleet's next version, or go back to an earlier one",
		Long: "Upload a folder, a program or a tar or tar.gz, or name an image or a program that is on the machines.\n" +
			"A program is its own command, and so is the only one at the top of a folder or archive with no\n" +
			"Dockerfile; words after -- that start with a dash are then its arguments.\n" +
			"{port}, {room}, {dir} and {config.KEY:-default} are filled in the command, variables and templates.\n\n" +
			"A version keeps each setting of the current one that you do not give or --reset. With --file it keeps none.\n" +
			"A duration is written as 500ms, 30s or 2h.",
		Example: "  usher deploy --fleet arena ./server -- --port {port}\n" +
			"  usher deploy --fleet arena --transport udp ./export -- ./arena.x86_64 -batchmode\n" +
			"  usher deploy --fleet arena --image registry.example/arena:7 --port 7777\n" +
			"  usher deploy --fleet arena -- /opt/arena/server --port {port}\n" +
			"  usher deploy --fleet arena --warm eu=2 --reset env.DEBUG\n" +
			"  usher deploy --file usher.yaml\n" +
			"  usher deploy --fleet arena --rollback",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, d.request.Command = args[:dash], args[dash:]
			}
			if len(args) > 1 || slices.Contains(args, "") {
				return errors.New("give one folder, program or archive, and put the command after --")
			}
			d.source = strings.Join(args, "")
			for _, name := range []string{"follows-rooms-file", "agones"} {
				if settings.Changed(name) {
					d.resets = append(d.resets, strings.ReplaceAll(name, "-", "_")) // so that =false is heard
				}
			}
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

// readFile puts a file's settings under those of the command line.
func (d *deploy) readFile() error {
	f, err := readDeployFile(d.file)
	if err != nil {
		return err
	}
	reset(&f.request, slices.Concat(d.resets, displaced(&api.DeploymentRequest{Image: f.request.Image, Persist: d.request.Persist}, &d.request, d.source != ""))...)
	if d.request.Image+d.request.Build+d.source == "" {
		d.source = f.source
	}
	overlay(&f.request, &d.request)
	d.fleet, d.request, d.resets = cmp.Or(d.fleet, f.fleet), f.request, []string{resetAll}
	return nil
}

func (d *deploy) check() error {
	if d.fleet == "" {
		return usagef("give --fleet")
	}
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
	case d.source == "" && len(wanted.Command) > 0 && lacksProgram(wanted.Command):
		return errNoProgram
	}
	return nil
}

func (d *deploy) run(ctx context.Context, r *remote) (err error) {
	if d.file != "" {
		err = d.readFile()
	}
	if err := cmp.Or(err, d.check()); err != nil {
		return err
	}
	if d.activates() {
		return d.activate(ctx, r)
	}
	var files *source
	if d.source != "" {
		if files, err = openSource(d.source); err != nil {
			return err
		}
	}
	current, err := currentDeployment(ctx, r, d.fleet)
	if err != nil {
		return err
	}
	wanted, err := d.complete(current, files)
	if err != nil {
		return err
	}
	if files != nil {
		files.warn(r.output, &wanted)
		build, err := upload(ctx, r, d.fleet, files)
		if err != nil {
			return err
		}
		r.notef("Uploaded build %s (%.1f MiB).", build.ID, float64(build.Size)/(1<<20))
		wanted.Build = build.ID
	}
	return d.release(ctx, r, current, wanted)
}

// currentDeployment returns nil if a fleet has none.
func currentDeployment(ctx context.Context, r *remote, fleet string) (*api.Deployment, error) {
	all, err := r.Deployments(ctx, fleet)
	if at := slices.IndexFunc(all, func(v api.Deployment) bool { return v.Status == api.DeploymentCurrent }); at >= 0 {
		return &all[at], nil
	}
	return nil, err
}

// complete adds to what was given what is kept of the current version. That and files may be nil.
func (d *deploy) complete(current *api.Deployment, files *source) (wanted api.DeploymentRequest, err error) {
	if current != nil {
		wanted = settingsOf(current)
	}
	reset(&wanted, slices.Concat(d.resets, displaced(&wanted, &d.request, files != nil))...)
	last := wanted.Command
	overlay(&wanted, &d.request)
	if files != nil {
		wanted.Command, err = files.command(d.request.Command, last)
	} else if wanted.Image+wanted.Build == "" && len(wanted.Command) == 0 {
		err = usagef("give a folder, a program or an archive, or --image, or a command after --")
	}
	return wanted, err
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
