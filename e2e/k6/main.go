// Command k6 runs the suites in k6/ with the real k6, for `make k6`. They load the usher in USHER_URL,
// or else one that is started here with a Redis of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type runner struct {
	k6, usher string // programs
	dir       string // where the suites are
	env       []string
	out       io.Writer
}

func main() {
	r := runner{dir: "k6", env: os.Environ(), out: os.Stdout}
	flag.StringVar(&r.k6, "k6", "k6", "the k6 program")
	flag.StringVar(&r.usher, "usher", "bin/usher", "the usher program, which is started unless USHER_URL is set")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := r.run(ctx, os.Getenv("USHER_URL") == "", flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// suites returns the names of all suites.
func (r runner) suites() []string {
	names, _ := filepath.Glob(filepath.Join(r.dir, "*.js"))
	for i, file := range names {
		names[i] = strings.TrimSuffix(filepath.Base(file), ".js")
	}
	return names
}

// run runs the named suites, or all. It goes on after one that crosses a threshold, but not after one that cannot run.
func (r runner) run(ctx context.Context, startUsher bool, names []string) error {
	all := r.suites()
	if len(all) == 0 {
		return fmt.Errorf("there are no suites in %s; run this from the project's root", r.dir)
	}
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return fmt.Errorf("%q is not a suite; there are %s", name, strings.Join(all, ", "))
		}
	}
	// Ctrl-C reaches k6 from the terminal, and it must be left to clean up, unless its usher is thrown away.
	lifetime := context.WithoutCancel(ctx)
	if startUsher {
		own, err := startStack(r.usher)
		if err != nil {
			return err
		}
		defer own.close()
		r.env, lifetime = slices.Concat(r.env, own.env()), ctx
	}

	const thresholdCrossed = 99
	var failed []string
	for _, name := range names {
		var exit *exec.ExitError
		switch err := r.suite(lifetime, name); {
		case ctx.Err() != nil:
			return fmt.Errorf("%s was interrupted", name)
		case errors.As(err, &exit) && exit.ExitCode() == thresholdCrossed:
			failed = append(failed, name)
		case err != nil:
			return fmt.Errorf("%s could not run: %w", name, err)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

// suite runs one, and kills k6 when the context ends.
func (r runner) suite(ctx context.Context, name string) error {
	// With no address, k6 opens no port for its own API.
	cmd := exec.CommandContext(ctx, r.k6, "run", "--no-usage-report", "--address=", filepath.Join(r.dir, name+".js"))
	cmd.Env, cmd.Stdout, cmd.Stderr = r.env, r.out, r.out
	return cmd.Run()
}
