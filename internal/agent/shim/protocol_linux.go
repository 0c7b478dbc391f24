package shim

import "syscall"

// Name is the first word of a shim's command line, and what makes the binary a shim.
const Name = "usher-shim"

// The descriptors that a shim starts with.
const (
	// orderFD is a socket that brings one [Order], and takes one [Answer].
	orderFD = 3
	// stopFD is the [StopPipe], open for reading and writing.
	stopFD = 4
)

// The shim's files in the process's folder.
const (
	// StopPipe is a named pipe. A line with a number asks for a stop with so many milliseconds
	// of grace. Unlike a signal, that cannot reach the wrong process.
	StopPipe = "stop.v1"
	// ExitFile holds an [Exit], once nothing of the server runs and its log is complete.
	ExitFile = "exit.json"
)

// Order says what to run. It passes only between two copies of one binary.
type Order struct {
	Dir, WorkDir, Program string
	Args, Env             []string
	// User is nil for the shim's own.
	User *syscall.Credential
}

// Answer says that the program runs, or why it does not.
type Answer struct {
	Error string
	// Machine is set when the error is no fault of the program's.
	Machine bool
}

// Exit is how a server ended.
type Exit struct {
	Version int    `json:"version"`
	Code    int    `json:"code"`
	Cause   string `json:"cause,omitempty"`
}
