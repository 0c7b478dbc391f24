package run

import "syscall"

// attributes gives the server a session of its own, where it can still read a terminal and gets
// Ctrl-C only once. If this process is killed, the server is told to stop.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
