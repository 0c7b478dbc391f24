//go:build unix

package main

import (
	"syscall"
	"time"
)

// freeze stops the front end, which is the rig's first child.
func (r *rig) freeze() {
	r.frozenAt = time.Now()
	check(r.children[0].Process.Signal(syscall.SIGSTOP))
}

// thaw returns once the front end serves. After a long stop its calls have timed out,
// and for a moment it takes Redis to be away.
func (r *rig) thaw() {
	const long, moment = 3 * time.Second, 100 * time.Millisecond
	check(r.children[0].Process.Signal(syscall.SIGCONT))
	if time.Since(r.frozenAt) > long {
		time.Sleep(moment)
	}
	r.poll(moment, patience, "the front end is not ready after its stop", func() bool {
		return r.call("GET", r.front+"/readyz", "", nil, nil) == nil
	})
}

// frozen stops the front end while a yardstick runs, so that all its background work falls in its own runs.
func (r *rig) frozen(run side) side { return between(r.freeze, run, r.thaw) }

// thawed is for a front end that is frozen except in its own runs.
func (r *rig) thawed(run side) side { return between(r.thaw, run, r.freeze) }

func between(before func(), run side, after func()) side {
	return func() float64 {
		before()
		figure := run()
		after()
		return figure
	}
}
