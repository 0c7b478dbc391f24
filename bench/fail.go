//go:build unix

package main

import (
	"fmt"
	"runtime"
)

// A measure ends at its first error, as a test does: check, failf and must.Get panic with it, and
// catch returns it. What runs on another goroutine, such as [rig.call], returns its error instead.

// check ends the measure on an error.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// failf ends the measure.
func failf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// catch returns the error that ended a function, if one did. A bug still panics.
func catch(do func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			panic(cause)
		case error:
			err = cause
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}
