//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"syscall"
	"time"
)

// side is one run of something that is compared, and gives its figure.
type side = func() (float64, error)

// inTurn runs the yardstick and usher one after the other, again and again, so
// that each pair meets the machine in about the same state.
func (r *rig) inTurn(usher, yardstick side) (ours, theirs []float64, err error) {
	figures, err := r.turns(yardstick, usher)
	if err != nil {
		return nil, nil, err
	}
	return figures[1], figures[0], nil
}

// turns does the same for any number of sides, and returns the figures of each.
func (r *rig) turns(sides ...side) ([][]float64, error) {
	figures := make([][]float64, len(sides))
	for range r.runs {
		progress := " "
		for i, run := range sides {
			figure, err := run()
			if err != nil {
				return nil, fmt.Errorf("side %d of %d: %w", i+1, len(sides), err)
			}
			figures[i], progress = append(figures[i], figure), progress+" "+thousands(figure)
		}
		fmt.Fprintln(os.Stderr, progress)
	}
	return figures, nil
}

func (r *rig) freeze() error {
	r.frozenAt = time.Now()
	return r.children[0].Process.Signal(syscall.SIGSTOP)
}

// thaw returns once the front end serves. After a long stop its calls have timed out,
// and for a moment it takes Redis to be away.
func (r *rig) thaw() error {
	const long, moment = 3 * time.Second, 100 * time.Millisecond
	if err := r.children[0].Process.Signal(syscall.SIGCONT); err != nil {
		return err
	}
	if time.Since(r.frozenAt) > long {
		time.Sleep(moment)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(moment) {
		if err := r.call("GET", r.front+"/readyz", "", nil, nil); err == nil || r.ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// frozen stops the front end while a yardstick runs, so that all its background work falls in its own runs.
func (r *rig) frozen(run side) side { return between(r.freeze, run, r.thaw) }

// thawed is for a front end that is frozen except in its own runs.
func (r *rig) thawed(run side) side { return between(r.thaw, run, r.freeze) }

func between(before func() error, run side, after func() error) side {
	return func() (float64, error) {
		beforeErr := before()
		figure, err := run()
		return figure, cmp.Or(beforeErr, after(), err)
	}
}
