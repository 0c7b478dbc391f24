//go:build unix && !linux

package run

import "syscall"

// attributes gives the server a session of its own, where it can still read a terminal and gets
// Ctrl-C only once.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
