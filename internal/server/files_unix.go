//go:build unix

package server

import (
	"math"
	"syscall"
)

// openFileLimit is the hard limit as a rule, to which Go raises the soft one at its start.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
