//go:build !linux

package helper

import "syscall"

func detached() *syscall.SysProcAttr { return nil }

// AwaitEnd has nothing to wait for where no agent runs.
func AwaitEnd(int, func()) {}
