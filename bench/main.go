//go:build unix

// Command bench measures usher beside its yardsticks, all on loopback, and exits
// with 1 when a figure misses its target. README.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// options sizes a run. The defaults are those of the published figures.
type options struct {
	usher, game string
	peer, write string
	rooms       int
	processes   int
	duration    time.Duration
	hold        time.Duration
	runs        int
	only        *regexp.Regexp
}

// measure is a named part of the benchmark, which gives rows of the table.
type measure struct {
	name string
	run  func(*rig) []row
}

// group is the measures under one heading.
type group struct {
	heading  string
	measures []measure
	// folded, if set, is the line behind which the page folds the rows away.
	folded string
}

func groups() []group {
	return []group{
		{heading: "Beats and reservations", measures: slices.Concat(beatMeasures(), seatMeasures(), cpuMeasures())},
		{heading: "Teams, ranges and commands", measures: searchMeasures()},
		{heading: "On a schedule", measures: scheduledMeasures()},
		{heading: "Memory", measures: slices.Concat(storageMeasures(), connectionMeasures())},
		{heading: "Beside Colyseus", measures: peerMeasures()},
		{heading: "Unflattering cases", measures: slices.Concat(changeMeasures(), shapeMeasures(), embeddedMeasures())},
		{"Hosted rooms", slices.Concat(agentMeasures(), assignmentMeasures()), "Time until a player is inside, and what an agent costs"},
		{"Cost in a larger fleet or room", growthMeasures(), "Searches, drains and removals at ten times the size"},
		{"By the number of rooms", scaleMeasures(), "From 100 rooms to 1,000,000"},
		{"Dashboard", dashboardMeasures(), "The first page, search, and what open dashboards cost"},
		{"Hathora's routes", hathoraMeasures(), "Connection info and lobby lists"},
	}
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == "yardstick" {
		exit(serveYardstick(os.Args[2], os.Args[3]))
	}
	var opts options
	flag.StringVar(&opts.usher, "usher", "bin/usher", "the usher binary")
	flag.StringVar(&opts.game, "game", "bin/examplegame", "the example game's binary")
	flag.StringVar(&opts.peer, "peer", "bench/colyseus", "the peer's folder, with its npm packages installed")
	flag.StringVar(&opts.write, "write", "", "put the figures into this `page`, the plot beside it, and the headlines into the README one folder up")
	flag.IntVar(&opts.processes, "processes", 10_000, "processes in the larger simulated pool, a multiple of 1,000; a real agent watches a fiftieth as many")
	flag.IntVar(&opts.rooms, "rooms", 100_000, "rooms in the fleet, a multiple of 200; the other sizes follow from it")
	flag.DurationVar(&opts.duration, "duration", 2*time.Second, "the length of one run, in whole seconds")
	flag.DurationVar(&opts.hold, "hold", 2*time.Minute, "the length of one run in which rooms are held; a run of the mix is a sixth of it, and one of idle fleets a twelfth")
	flag.IntVar(&opts.runs, "runs", 5, "runs of each measure; the table gives their median")
	flag.Func("only", "run only the measures whose name or heading matches this `regexp`", func(text string) (err error) {
		opts.only, err = regexp.Compile(text)
		return err
	})
	flag.Parse()
	exit(run(opts))
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(opts options) error {
	if opts.rooms <= 0 || opts.rooms%200 != 0 || opts.runs < 1 || min(opts.duration, opts.hold) < time.Second {
		return errors.New("-rooms must be a multiple of 200, -runs at least 1, and -duration and -hold at least 1s")
	}
	if opts.processes <= 0 || opts.processes%1000 != 0 {
		return errors.New("-processes must be a multiple of 1,000")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen := opts.choose(groups())
	if len(chosen) == 0 {
		return errors.New("-only matches no measure")
	}
	setting, err := describe(ctx, opts)
	if err != nil {
		return err
	}
	page, err := openPage(opts.write, setting, opts.only != nil)
	if err != nil {
		return err
	}
	fmt.Println(setting)
	return runGroups(ctx, os.Stdout, chosen, page, func(m measure) (rows []row, err error) {
		// A rig of its own keeps a measure clear of what an earlier one left, or broke.
		r := newRig(ctx, opts)
		defer func() { err = errors.Join(err, r.close()) }()
		err = catch(func() {
			r.startAll()
			rows = m.run(r)
		})
		return rows, err
	})
}

func (o options) choose(all []group) []group {
	for i, g := range all {
		if o.only != nil && !o.only.MatchString(g.heading) {
			all[i].measures = slices.DeleteFunc(g.measures, func(m measure) bool { return !o.only.MatchString(m.name) })
		}
	}
	return slices.DeleteFunc(all, func(g group) bool { return len(g.measures) == 0 })
}

// runGroups prints and saves each measure's rows as it ends. Its error names every failure and miss.
func runGroups(ctx context.Context, out io.Writer, chosen []group, page *page, take func(measure) ([]row, error)) error {
	var all []row
	var failures []error
	for _, g := range chosen {
		fmt.Fprintf(out, "\n### %s\n\n%s", g.heading, tableHead)
		for _, m := range g.measures {
			if ctx.Err() != nil {
				return errors.Join(append(failures, errors.New("interrupted"), misses(all))...)
			}
			fmt.Fprintln(os.Stderr, m.name)
			rows, err := take(m)
			if err == nil {
				for _, r := range rows {
					fmt.Fprintln(out, r)
				}
				all, err = append(all, rows...), page.add(g.heading, rows)
			}
			if err != nil {
				fmt.Fprintln(os.Stderr, "  failed:", err)
				failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
			}
		}
	}
	if failures == nil {
		failures = append(failures, page.finish())
	}
	return errors.Join(append(failures, misses(all))...)
}
