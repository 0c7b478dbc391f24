// Package helper runs this binary as a small process beside one game server. It serves ports for that server,
// and so must outlive the agent.
package helper

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/usher-rooms/usher/internal/agent/pipe"
)

// A helper inherits its pipe, and after that its listeners.
const pipeFD = 3

// What the agent writes to the pipe.
const wakeByte, endByte = ' ', '\n'

// Kind is a sort of helper, of which a server has one at most.
type Kind struct {
	// Name is the first word of its command line, and what makes the binary one.
	Name string
	// Pipe lies in the server's folder. The helper holds it for as long as its ports.
	Pipe string
}

// input comes on a helper's standard input, where no other process can read it.
type input struct {
	Order     any
	Listeners int
}

// Main is for an init function. If this process is such a helper, it runs and exits.
func (k Kind) Main(run func() error) {
	if len(os.Args) == 0 || os.Args[0] != k.Name {
		return
	}
	_ = os.WriteFile("/proc/self/comm", []byte(k.Name), 0) // or ps shows "exe"
	if run() != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Start starts the helper of the server in a folder. The caller still has to close its own listeners.
func (k Kind) Start(dir string, order any, env []string, listeners []net.Listener) error {
	text, err := json.Marshal(input{order, len(listeners)})
	if err != nil {
		return err
	}
	end, err := pipe.Make(filepath.Join(dir, k.Pipe))
	if err != nil {
		return err
	}
	defer end.Close()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{k.Name, filepath.Base(dir)}, Env: append([]string{}, env...), Stdin: bytes.NewReader(text),
		ExtraFiles: []*os.File{end}, SysProcAttr: detached(),
	}
	for _, listener := range listeners {
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // the agent starts another if it ends too soon
	return nil
}

// Runs reports whether the server of a folder has this helper.
func (k Kind) Runs(dir string) bool { return pipe.Write(filepath.Join(dir, k.Pipe), "") == nil }

// Wake has the helper look again, if there is one.
func (k Kind) Wake(dir string) { _ = pipe.Write(filepath.Join(dir, k.Pipe), string(wakeByte)) }

// End returns when the helper's ports are free, or should long have been.
func (k Kind) End(dir string) {
	path := filepath.Join(dir, k.Pipe)
	for tries := 0; tries < 1000 && pipe.Write(path, string(endByte)) == nil; tries++ {
		time.Sleep(5 * time.Millisecond)
	}
	_ = os.Remove(path) // most servers have none
}

// Inherit gives a helper what it was started with.
func Inherit(order any) (listeners []net.Listener, err error) {
	given := input{Order: order}
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil {
		return nil, err
	}
	for i := range given.Listeners {
		file := os.NewFile(uintptr(pipeFD+1+i), "listener")
		listener, err := net.FileListener(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

// Release tells the agent that the helper's ports are free, though it may run on.
func Release() { _ = os.NewFile(pipeFD, "pipe").Close() }

// Close closes listeners.
func Close(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close() // nothing was written to it
	}
}
