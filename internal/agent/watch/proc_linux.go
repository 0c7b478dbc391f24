package watch

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
)

// Supported says why ports cannot be watched here, or returns nil.
func Supported() error {
	if _, err := os.Stat("/proc/self/net/tcp"); err != nil {
		return fmt.Errorf("ports cannot be watched without /proc; mount it: %w", err)
	}
	return nil
}

// procDir is a process's open folder in /proc. It stays that process's when the PID is reused.
type procDir struct{ pid, fd int }

func openProcDir(pid int) (procDir, error) {
	fd, err := unix.Open(proctree.Path(pid, ""), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return procDir{}, fmt.Errorf("cannot watch process %d: %w", pid, err)
	}
	return procDir{pid, fd}, nil
}

func (d procDir) close() { unix.Close(d.fd) }

// check fails once the process has been reaped.
func (d procDir) check() error {
	var stat unix.Stat_t
	if err := unix.Fstatat(d.fd, "stat", &stat, 0); err != nil {
		return fmt.Errorf("cannot watch process %d, which has ended: %w", d.pid, err)
	}
	return nil
}

func (d procDir) read(name string) (string, error) {
	fd, err := unix.Openat(d.fd, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: proctree.Path(d.pid, name), Err: err}
	}
	file := os.NewFile(uintptr(fd), proctree.Path(d.pid, name))
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}

// readBoth returns a file of net/ and its IPv6 twin, which a kernel without IPv6 lacks.
func (d procDir) readBoth(name string) (string, error) {
	// The twin comes first, so that a process that ends in between is not taken for such a kernel.
	six, err := d.read("net/" + name + "6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	four, err := d.read("net/" + name)
	return four + six, err
}

// sockets reads a table of the process's network namespace.
func (d procDir) sockets(k kind) (table, error) {
	name := "tcp"
	if k.protocol == unix.IPPROTO_UDP {
		name = "udp"
	}
	text, err := d.readBoth(name)
	if err != nil {
		return nil, err
	}
	found, err := parseTable(text, k)
	if err != nil {
		return nil, fmt.Errorf("%s is not in the known format: %w", proctree.Path(d.pid, "net/"+name), err)
	}
	return found, nil
}

func parseTable(text string, k kind) (table, error) {
	found := table{}
	for line := range strings.Lines(text) {
		const local, state, queues, inode = 1, 3, 4, 9
		fields := strings.Fields(line)
		if len(fields) <= inode || fields[0] == "sl" {
			continue
		}
		var bad error
		number := func(field, base, bits int) uint64 {
			n, err := strconv.ParseUint(fields[field][strings.IndexByte(fields[field], ':')+1:], base, bits)
			bad = errors.Join(bad, err)
			return n
		}
		if k.states&(1<<number(state, 16, 8)) != 0 {
			port := int(number(local, 16, 16))
			found[port] = append(found[port], socket{inode: uint32(number(inode, 10, 64)), unread: uint32(number(queues, 16, 64)), loopback: isLoopback(fields[local])})
		}
		if bad != nil {
			return nil, bad
		}
	}
	return found, nil
}

// isLoopback reads ADDRESS:PORT as /proc writes it: in hex, as 32-bit words in this machine's byte order.
func isLoopback(local string) bool {
	words, _, _ := strings.Cut(local, ":")
	raw, _ := hex.DecodeString(words) // what is not an address is no loopback
	for word := range slices.Chunk(raw[:len(raw)/4*4], 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.IsLoopback()
}
