//go:build unix

package main

import (
	"cmp"
	"errors"
	"syscall"
	"time"
)

// freeze stops the front end, which is the rig's first child.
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
	return r.poll(moment, patience, errors.New("the front end is not ready after its stop"), func() (bool, error) {
		return r.call("GET", r.front+"/readyz", "", nil, nil) == nil, nil
	})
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
