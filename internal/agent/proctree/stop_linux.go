package proctree

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// StepEvery is how often [Stopper.Step] should be called.
const StepEvery = 25 * time.Millisecond

var (
	// inits only wait for their children.
	inits = []string{"usher-shim", "docker-init", "podman-init", "catatonit", "tini", "tini-static", "dumb-init", "init"}
	// filters end with their input. One that ended sooner would break the server's output as it saves.
	filters = []string{"tee", "cat", "logger", "ts", "sed", "grep", "awk", "mawk", "gawk"}
	shells  = []string{"sh", "ash", "bash", "dash", "ksh", "zsh"}
)

// Stopper signals a tree so that its server hears once, and can save, behind any usual start script.
//
// A process that handles the signal gets it at once, and its children are its own business. But a shell runs its
// trap only after the command in its foreground, so that gets the signal too. A process that would die of
// the signal gets it last, when its children have ended, since a container ends with its first process.
// What a handler leaves behind gets the signal after half the grace. What a shell still waits for gets it after
// three quarters: its trap may have failed, and otherwise a second signal could cut a save short.
type Stopper struct {
	top                  int
	signal               unix.Signal
	spareUntil, lastCall time.Time

	children     map[int][]Process
	awaited      map[ID][]ID
	sent, spared map[ID]bool
	err          error
}

// NewStopper takes the name of a signal, or "" for SIGTERM.
func NewStopper(top int, signal string, grace time.Duration) *Stopper {
	return &Stopper{
		top: top, signal: cmp.Or(unix.SignalNum(signal), unix.SIGTERM),
		spareUntil: time.Now().Add(grace / 2), lastCall: time.Now().Add(grace - grace/4),
		awaited: map[ID][]ID{}, sent: map[ID]bool{}, spared: map[ID]bool{},
	}
}

// Step sends the signals that are due. It fails if one was refused.
func (s *Stopper) Step() error {
	top, err := Find(s.top)
	tree, treeErr := Descendants(s.top)
	// With a part of the tree unseen, a parent could get the signal before its child.
	if err != nil || treeErr != nil {
		return nil //nolint:nilerr // it has ended, or the next step sees more
	}
	s.children = map[int][]Process{}
	for _, p := range tree {
		if !p.Ended {
			s.children[p.Parent] = append(s.children[p.Parent], p)
		}
	}
	if time.Now().After(s.spareUntil) {
		clear(s.spared)
	}
	s.visit(top)
	return s.err
}

func (s *Stopper) visit(p Process) {
	children := s.children[p.PID]
	if p.PID == os.Getpid() || len(children) > 0 && slices.Contains(inits, p.Name) {
		for _, child := range children {
			if !s.spared[child.ID] {
				s.visit(child)
			}
		}
		return
	}
	if _, met := s.awaited[p.ID]; !met {
		s.meet(p)
	}
	waits := false
	for _, child := range children {
		if slices.Contains(s.awaited[p.ID], child.ID) {
			waits = true
			s.visit(child)
		} else if time.Now().After(s.lastCall) && isShell(p) && !slices.Contains(filters, child.Name) {
			s.visit(child)
		}
	}
	if !waits {
		s.send(p)
	}
}

func (s *Stopper) meet(p Process) {
	handles := hasSignal(p.PID, "SigCgt", s.signal)
	s.awaited[p.ID] = nil
	for _, child := range s.children[p.PID] {
		if slices.Contains(filters, child.Name) || handles && (!isShell(p) || isInBackground(child)) {
			s.spare(child)
		} else {
			s.awaited[p.ID] = append(s.awaited[p.ID], child.ID)
		}
	}
	if handles {
		s.send(p)
	}
}

func (s *Stopper) spare(p Process) {
	s.spared[p.ID] = true
	for _, child := range s.children[p.PID] {
		s.spare(child)
	}
}

func (s *Stopper) send(p Process) {
	if !s.sent[p.ID] {
		// A frozen process must wake to hear it.
		s.sent[p.ID], s.err = true, cmp.Or(s.err, p.Signal(s.signal), p.Signal(unix.SIGCONT))
	}
}

// isShell goes by the command line, since a script's process has the script's name.
func isShell(p Process) bool {
	line, _ := os.ReadFile(Path(p.PID, "cmdline")) // one that has ended is none
	program, _, _ := bytes.Cut(line, []byte{0})
	return slices.Contains(shells, filepath.Base(string(program)))
}

// isInBackground goes by the two signals that a shell has such a command ignore.
func isInBackground(p Process) bool {
	return hasSignal(p.PID, "SigIgn", unix.SIGINT) || hasSignal(p.PID, "SigIgn", unix.SIGQUIT)
}

// hasSignal looks at one of the masks in a process's status.
func hasSignal(pid int, mask string, signal unix.Signal) bool {
	status, _ := os.ReadFile(Path(pid, "status")) // one that has ended has none
	found := regexp.MustCompile(`(?m)^` + mask + `:\s*(\w+)$`).FindSubmatch(status)
	if found == nil {
		return false
	}
	bits, _ := strconv.ParseUint(string(found[1]), 16, 64)
	return bits&(1<<(signal-1)) != 0
}
