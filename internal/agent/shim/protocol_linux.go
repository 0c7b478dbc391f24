package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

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

// Version is that of the records in a process's folder.
const Version = 1

// WriteRecord replaces a record in one step.
func WriteRecord(dir, name string, record any) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		_ = os.Remove(path + ".new") // if it was made at all
		return err
	}
	return os.Rename(path+".new", path)
}

// ReadRecord reports whether a record exists. One that is not whole counts as none, since only
// a crash of the machine leaves such a one.
func ReadRecord(dir, name string, record any) (found bool, err error) {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !json.Valid(text) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var head struct{ Version int }
	if json.Unmarshal(text, &head) == nil && head.Version > Version {
		return false, fmt.Errorf("%s has format %d, and this usher knows only %d; upgrade usher", path, head.Version, Version)
	}
	if err := json.Unmarshal(text, record); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
