package proctree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ID names one process until the machine restarts. A PID alone is reused.
type ID struct {
	PID int `json:"pid"`
	// Start is in clock ticks since the boot.
	Start uint64 `json:"start"`
}

// Process is what the kernel says of a process.
type Process struct {
	ID
	Name            string
	Parent, Session int
	// Ended is set for one that only waits to be reaped.
	Ended bool
	// CPU is its own processor time, and ReapedCPU that of the children that it has waited for.
	CPU, ReapedCPU time.Duration
	// Resident is in bytes.
	Resident int64
}

// tick is the unit of the times in /proc, whatever the kernel's own.
const tick = 10 * time.Millisecond

// Gone reports whether an error says that the process no longer exists.
func Gone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) }

// Path returns the name of one of a process's files in /proc.
func Path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Find describes the process that has a PID now. An agent calls it for every process of its machine every 5 s,
// and procfs takes six times the instructions to read the same file: see BenchmarkStat.
func Find(pid int) (Process, error) {
	text, err := readStat(Path(pid, "stat"), make([]byte, 2048))
	if err != nil {
		return Process{}, err
	}
	return parseStat(pid, text)
}

func parseStat(pid int, text []byte) (Process, error) {
	// The name is in brackets, and may hold brackets and spaces itself.
	from, to := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[to+1:]))
	if from < 0 || to < from || len(fields) < 22 {
		return Process{}, fmt.Errorf("%s is not in the known format", Path(pid, "stat"))
	}
	const state, parent, session, user, system, reapedUser, reapedSystem, threads, start, pages = 0, 1, 3, 11, 12, 13, 14, 17, 19, 21
	p := Process{ID: ID{PID: pid}, Name: string(text[from+1 : to])}
	// A process whose first thread has left shows as a zombie while the others run.
	p.Ended = (fields[state] == "Z" || fields[state] == "X") && (fields[threads] == "1" || fields[threads] == "0")
	var bad error
	number := func(field int) int64 {
		n, err := strconv.ParseInt(fields[field], 10, 64)
		bad = cmp.Or(bad, err)
		return n
	}
	p.Parent, p.Session = int(number(parent)), int(number(session))
	p.CPU = time.Duration(number(user)+number(system)) * tick
	p.ReapedCPU = time.Duration(number(reapedUser)+number(reapedSystem)) * tick
	p.Resident = number(pages) * int64(os.Getpagesize())
	var err error
	p.Start, err = strconv.ParseUint(fields[start], 10, 64)
	return p, cmp.Or(bad, err)
}

// readStat makes a third of the system calls of [os.ReadFile], which counts in a snapshot.
func readStat(path string, into []byte) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	n, err := unix.Read(fd, into)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return into[:n], nil
}

// Open returns a pidfd of this very process, or an error for which [Gone] holds.
func (id ID) Open() (pidfd int, err error) {
	pidfd, err = unix.PidfdOpen(id.PID, 0)
	if errors.Is(err, unix.EINVAL) { // the number is now a thread's, or no PID at all
		return -1, unix.ESRCH
	} else if err != nil {
		return -1, os.NewSyscallError("pidfd_open", err)
	}
	// Checked after the opening, so that the PID cannot change hands in between.
	now, err := Find(id.PID)
	if err == nil && now.ID != id {
		err = unix.ESRCH
	}
	if err != nil {
		unix.Close(pidfd)
		return -1, err
	}
	return pidfd, nil
}

// Signal sends a signal to this very process, if it still exists.
func (id ID) Signal(signal unix.Signal) error {
	pidfd, err := id.Open()
	if err == nil {
		err = unix.PidfdSendSignal(pidfd, signal, nil, 0)
		unix.Close(pidfd)
	}
	if Gone(err) {
		return nil
	}
	return err
}
