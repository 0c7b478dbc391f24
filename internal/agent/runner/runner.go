// Package runner says what an agent needs of a runtime: plain processes or containers.
package runner

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// Runtime starts game servers, which outlive the agent, and finds them again.
type Runtime interface {
	// Start returns once the program runs, which may take a pull or a build, whose output goes to
	// the log. Its error names the cause to the studio, and it then leaves nothing behind.
	Start(ctx context.Context, spec Spec) (Process, error)
	// Adopt finds what Start made for a spec before the agent restarted, running or ended. It
	// returns [ErrGone] only when it is sure. After any other error the agent tries again.
	Adopt(ctx context.Context, spec Spec) (Process, error)
	// WorkDir returns the working folder as the process will see it. It may take as long as Start, and fails as that does.
	WorkDir(ctx context.Context, spec Spec) (string, error)
}

var (
	// ErrGone says that a process no longer exists, and left no exit code.
	ErrGone = errors.New("the process is gone, and left no exit code")
	// ErrNoInput is for a process that was adopted from an agent which gave servers none.
	ErrNoInput = errors.New("an earlier agent started it, with no input")
	// ErrMachine is wrapped by an error of Start that is the machine's fault, not the deployment's.
	ErrMachine = errors.New("this machine cannot start it")
)

// MachineFault marks an error as none of the deployment's doing.
func MachineFault(err error) error { return fmt.Errorf("%w: %w", ErrMachine, err) }

// Spec is a process to run. It is plain data, which the agent saves.
type Spec struct {
	// ID is the process's, and is safe as a file's or a container's name.
	ID string
	// Dir is the process's own folder, for its log and for what the runtime must remember.
	Dir string
	// RoomsDir holds the rooms file and nothing else. The runtime lets the process read it,
	// and names the file in USHER_ROOMS_FILE.
	RoomsDir string

	// Command has its placeholders filled. Where there is a build, its program is looked for there first.
	Command          []string
	Image, BaseImage string
	// Build is the ID of the build that lies unpacked in BuildDir. No process may change that folder.
	Build, BuildDir string
	// Release names the version, and ImageDigest what its image was for other machines, if that is known.
	Release, ImageDigest string `json:",omitempty"`
	// SeedDir, if set, has files to lay over the working folder. Start may use it up.
	SeedDir string `json:",omitempty"`
	// Persist has the paths that [Process.Files] will be asked for, and Restored those of them that SeedDir has whole.
	Persist, Restored []string `json:",omitempty"`
	// StopInput, or else StopSignal, asks it to stop. Both may be empty.
	StopSignal, StopInput string `json:",omitempty"`
	// StopGrace is for a stop that is not the agent's.
	StopGrace time.Duration `json:",omitempty"`

	// Env holds every variable as NAME=value, but for PATH and USHER_ROOMS_FILE.
	Env []string
	// Ports starts with the main one.
	Ports    []Port
	CPU      float64
	MemoryMB int
}

// RoomsFile is the name of the file in [Spec.RoomsDir].
const RoomsFile = "rooms.json"

// Port is a port that the agent granted. For a plain process, Inside is Behind, or else Public.
type Port struct {
	Name           string
	Public, Inside int
	Transport      api.Transport
	// Behind is set when the agent itself listens on Public, to end TLS. It reaches the server at this port of loopback.
	Behind int `json:",omitempty"`
	// Outside says that players come from other machines, so that a bind on loopback does not count.
	Outside bool `json:",omitempty"`
}

// Process is a game server with all its children. Its methods are safe for concurrent use.
type Process interface {
	// Look tells what its ports show now. After an error the agent takes it to be in use.
	Look() (PortStatus, error)
	// Root tells where its processes are to be measured.
	Root() Root
	// Origin tells what its start has left to know.
	Origin() Origin
	// Input writes a line to its standard input.
	Input(ctx context.Context, line string) error
	// Files gives what lies at and below a path of its working folder, after Wait. The names are within that folder.
	Files(ctx context.Context, path string, each func(*tar.Header, io.Reader) error) error
	// Stop asks it to stop, and kills it after grace. It does not wait, and may be called again.
	Stop(grace time.Duration)
	// Wait returns when nothing of it runs and its log is complete; or [ErrGone]; or the
	// context's error, after which the process runs on and the runtime lets go of it.
	Wait(ctx context.Context) (Exit, error)
	// Remove clears away what is left after Wait, except the log.
	Remove(ctx context.Context) error
}

// Origin is what a start has left to know.
type Origin struct {
	// LogFrom is where the server's own output begins in its log.
	LogFrom int64
	// ImageDigest is set for an image from a registry.
	ImageDigest string
}

// Root is the top of a game server's process tree.
type Root struct {
	// PID is 0 if nothing runs.
	PID int
	// Shim says that it is the runtime's own, and no part of the server.
	Shim bool
}

// PortStatus is what a process's ports show.
type PortStatus struct {
	// Bound says that the process itself has bound its main port.
	Bound bool
	// Misbound says what it has bound instead, if that is near the mark.
	Misbound string
	// Connections counts the open TCP connections to any of its ports.
	Connections int
	// LastPacket is a time at or after its last incoming UDP packet, or zero if it has had none.
	LastPacket time.Time
}

// CauseKilled is the [Exit.Cause] of a server that did not stop when it was asked to.
const CauseKilled = "it was killed, because it still ran when its grace was over"

// Exit is how a process ended.
type Exit struct {
	// Code is 128 and the signal's number when a signal ended it.
	Code int
	// Cause says more, if the runtime knows more: that it ran out of memory, say.
	Cause string
}
