//go:build unix

// Command bench measures usher beside its yardsticks, all on loopback, and exits
// with 1 when a figure misses its target. docs/figures.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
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
	rooms       int
	processes   int
	duration    time.Duration
	runs        int
	only        *regexp.Regexp
}

// measure is a named part of the benchmark, which gives rows of the table.
type measure struct {
	name string
	run  func(*rig) ([]row, error)
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == "yardstick" {
		exit(serveYardstick(os.Args[2], os.Args[3]))
	}
	var opts options
	flag.StringVar(&opts.usher, "usher", "bin/usher", "the usher binary")
	flag.StringVar(&opts.game, "game", "bin/examplegame", "the example game's binary")
	flag.IntVar(&opts.processes, "processes", 10_000, "processes in the larger simulated pool, a multiple of 1,000; a real agent watches a fiftieth as many")
	flag.IntVar(&opts.rooms, "rooms", 100_000, "rooms in the fleet, a multiple of 200")
	flag.DurationVar(&opts.duration, "duration", 2*time.Second, "the length of one run, in whole seconds")
	flag.IntVar(&opts.runs, "runs", 5, "runs of each measure; the table gives their median")
	flag.Func("only", "run only the measures whose name matches this `regexp`", func(text string) (err error) {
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
	if opts.rooms <= 0 || opts.rooms%200 != 0 || opts.runs < 1 || opts.duration < time.Second {
		return errors.New("-rooms must be a multiple of 200, -runs at least 1, and -duration at least 1s")
	}
	if opts.processes <= 0 || opts.processes%1000 != 0 {
		return errors.New("-processes must be a multiple of 1,000")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r, err := startRig(ctx, opts)
	if err != nil {
		return err
	}
	defer r.close()

	var rows []row
	for _, m := range slices.Concat(beatMeasures(), seatMeasures(), storageMeasures(), dashboardMeasures(), agentMeasures(), placementMeasures(), hathoraMeasures()) {
		if opts.only != nil && !opts.only.MatchString(m.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, m.name)
		measured, err := m.run(r)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		rows = append(rows, measured...)
	}
	fmt.Printf("\n%s\n\n", r.describe())
	return printTable(os.Stdout, rows)
}
