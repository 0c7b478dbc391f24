package shim

import (
	"encoding/json"
	"io"
	"syscall"
	"time"
)

// Name is the first word of a shim's command line, and what makes the binary a shim.
const Name = "usher-shim"

// The descriptors that a shim starts with.
const (
	// orderFD is a socket that brings one [Order], and takes one [Answer].
	orderFD = 3
	// stopFD is the [StopPipe], open for reading and writing.
	stopFD = 4
	// inputFD is the [InputPipe], likewise.
	inputFD = 5
)

// The shim's files in the process's folder.
const (
	// StopPipe is a named pipe. A line with a number asks for a stop with so many milliseconds
	// of grace. Unlike a signal, that cannot reach the wrong process.
	StopPipe = "stop.v1"
	// InputPipe is a named pipe to the server's standard input.
	InputPipe = "input.v1"
	// ExitFile holds an [Exit], once nothing of the server runs and its log is complete.
	ExitFile = "exit.json"
)

// Order says what to run. It passes only between two copies of one binary.
type Order struct {
	Dir, WorkDir, Program string
	Args, Env             []string
	// User is nil for the shim's own.
	User *syscall.Credential
	// StopInput, or else StopSignal, asks the server to stop.
	StopSignal, StopInput string
	// Grace, if set, is for a stop that a signal to the shim begins.
	Grace time.Duration

	// Build, if set, shows through WorkDir, which takes the changes. Scratch is an empty folder for that.
	// Volatile says that nobody needs them after a power cut.
	Build, Scratch string
	Volatile       bool
	// Blocked, if set, is a folder above Dir that User cannot enter. The server finds only its own files there.
	Blocked string
	// The server can open nothing in Hidden, but for WorkDir and TempDir, and RoomsDir to read.
	Hidden            []string
	TempDir, RoomsDir string
}

// Send writes no newline after the order. Its reader might leave that unread, which resets the socket when it closes.
func (order Order) Send(socket io.Writer) error {
	text, err := json.Marshal(order)
	if err == nil {
		_, err = socket.Write(text)
	}
	return err
}

// Answer says that the program runs, or why it does not.
type Answer struct {
	Error string
	// Machine is set when the error is no fault of the program's.
	Machine bool
	// NoMounts is set when the machine does not allow what Build or Blocked takes.
	NoMounts bool
}

// CauseSignalled is the cause of an end that a signal to the shim began.
const CauseSignalled = "a signal to its " + Name + " process stopped it"

// Exit is how a server ended.
type Exit struct {
	Version int    `json:"version"`
	Code    int    `json:"code"`
	Cause   string `json:"cause,omitempty"`
}
