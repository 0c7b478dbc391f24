package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/loadtest"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/loadtest/result"
)

var scenarioHelp = map[loadtest.Scenario]string{
	loadtest.Steady:    "Hold rooms whose players come and go",
	loadtest.Churn:     "End each match after ten beats, and start another",
	loadtest.Rush:      "Send reservations beside the beats",
	loadtest.Silence:   "Silence half of the servers at once, until their rooms are gone",
	loadtest.Reconnect: "Have every server beat at the same moment on a new connection",
	loadtest.Hosted:    "Make and end hosted rooms on simulated machines",
	loadtest.Ramp:      "Raise the rooms in ten steps up to --rooms, to find the most that usher holds",
}

const loadHelp = `It takes an admin key, works in an environment of its own, and removes that afterwards.
Load is sent on a schedule, and latency counts from when a request was meant to be sent.

A threshold is FIGURE<LIMIT, with <, <=, > or >=. The figures are rooms_held, and for each
operation p50, p90, p99, p99.9, max, rate, count and errors, which may be a percentage.

Ctrl-C ends the load, cleans up and reports. A second one quits at once, and does neither.

Exit codes: 0 passed, 1 failed, refused or interrupted, 2 wrong usage, 3 usher is unavailable.`

func loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load SCENARIO",
		Short: "Test a running usher with simulated servers and matchmakers",
		Long:  "Test a running usher with simulated servers and matchmakers.\n\n" + loadHelp,
		Example: "  usher load steady --rooms 100000 --threshold 'beat.p99<100ms' --html steady.html\n" +
			"  usher load rush --reservations 5000 --threshold 'reserve.errors<0.1%' --json after.json\n" +
			"  usher load compare before.json after.json",
		// The fault of a misspelt scenario is its name, and not the flags after it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(_ *cobra.Command, args []string) error {
			var names []string
			for _, scenario := range loadtest.Scenarios {
				names = append(names, string(scenario))
			}
			if len(args) == 0 {
				return usagef("name a scenario: %s", strings.Join(names, ", "))
			}
			return usagef("there is no scenario %s; take one of %s", limits.Quote(args[0]), strings.Join(names, ", "))
		},
	}
	for _, scenario := range loadtest.Scenarios {
		cmd.AddCommand(scenarioCommand(scenario))
	}
	cmd.AddCommand(compareCommand())
	return cmd
}

// loadRun is what a scenario's command line asks for.
type loadRun struct {
	loadtest.Options
	thresholds []string
	json, html reportFile
}

func scenarioCommand(scenario loadtest.Scenario) *cobra.Command {
	l := loadRun{Options: loadtest.Defaults(scenario)}
	cmd := &cobra.Command{
		Use:   string(scenario),
		Short: scenarioHelp[scenario],
		Long:  fmt.Sprintf("%s. The operations are %s.\n\n%s", scenarioHelp[scenario], strings.Join(l.Operations(), ", "), loadHelp),
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return remoteError(l.run(cmd.Context(), outputOf(cmd)))
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&l.Rooms, "rooms", l.Rooms, "hold `N` rooms, over all fleets")
	flags.IntVar(&l.RoomsPerBeat, "rooms-per-beat", l.RoomsPerBeat, "give each server `N` rooms")
	flags.DurationVar(&l.Interval, "interval", l.Interval, "the `TIME` between two beats of a server")
	flags.DurationVar(&l.Duration, "duration", l.Duration, "the `TIME` to measure for; in a ramp, that of each step")
	flags.IntVar(&l.Fleets, "fleets", l.Fleets, "spread the servers over `N` fleets")
	flags.IntVar(&l.Players, "players", l.Players, "connect `N` players to each room")
	flags.Float64Var(&l.Changed, "changed", l.Changed, "the `SHARE` of reports that change, from 0 to 1")
	flags.IntVar(&l.Reservations, "reservations", l.Reservations, "send `N` reservations a second, beside the beats")
	flags.IntVar(&l.Connections, "connections", l.Connections, "open at most `N` connections for beats, and as many for reservations")
	flags.Uint64Var(&l.Seed, "seed", l.Seed, "the `NUMBER` that the random choices follow from")
	flags.StringArrayVar(&l.thresholds, "threshold", nil, "fail unless `LIMIT` holds, such as 'beat.p99<100ms'; it may repeat")
	filterFlag(flags, &l.json, "json", "write the report as JSON to `FILE`, or with - to standard output")
	filterFlag(flags, &l.html, "html", "write the report with its plots to `FILE`")
	scopeVariables(flags, "load")
	// Of the usual flags, --env does not apply, and --json takes a file here.
	flags.StringVar(&l.URL, "url", defaultURL, urlUsage)
	flags.StringVar(&l.Key, "key", "", keyUsage)
	return cmd
}

// check finds all bad input before any request.
func (l loadRun) check() (thresholds []result.Threshold, err error) {
	if l.Key == "" {
		return nil, errors.New("give an admin key in USHER_KEY or --key")
	}
	if err := l.Check(); err != nil {
		return nil, err
	}
	for _, text := range l.thresholds {
		threshold, err := result.ParseThreshold(text, l.Operations())
		if err != nil {
			return nil, err
		}
		thresholds = append(thresholds, threshold)
	}
	return thresholds, cmp.Or(l.json.check("--json"), l.html.check("--html", string(l.json)))
}

func (l loadRun) run(ctx context.Context, out *output) error {
	thresholds, err := l.check()
	if err != nil {
		return usagef("%v", err)
	}
	// A run cleans up also when its terminal closes, or when Ctrl-C ends the reader of its pipe too.
	// A broken connection raises SIGPIPE as well, so that ends nothing.
	unheeded := make(chan os.Signal, 1)
	signal.Notify(unheeded, syscall.SIGPIPE)
	defer signal.Stop(unheeded)
	ctx, stop := wait.UntilHangup(ctx)
	defer stop()
	progress := newLoadProgress(ctx, out.stderr)
	l.OnProgress = progress.show
	report, err := loadtest.Run(ctx, l.Options)
	progress.clear()
	if report == nil {
		if ctx.Err() != nil {
			return errors.New("interrupted before any load")
		}
		return err
	}
	report.Judge(thresholds)
	page := report.Page()
	err = cmp.Or(l.json.write(out.stdout, report.WriteJSON), l.html.write(out.stdout, page.WriteHTML))
	if l.json == standardOutput || l.html == standardOutput {
		out.stdout = out.stderr
	}
	printPage(out, page)
	if failures := report.Failures(); len(failures) > 0 {
		if err != nil {
			failures = append(failures, err.Error())
		}
		return errors.New(strings.Join(failures, "; "))
	}
	return cmp.Or(err, out.err)
}
