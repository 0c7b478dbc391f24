package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/prometheus/procfs"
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

// procTable reads a table of a process's network namespace.
func procTable(pid int, k kind) (table, error) {
	dir, err := procfs.NewFS(proctree.Path(pid, ""))
	if err != nil {
		return nil, err
	}
	if k.protocol == unix.IPPROTO_UDP {
		return tableOf(k, dir.NetUDP, dir.NetUDP6)
	}
	return tableOf(k, dir.NetTCP, dir.NetTCP6) //nolint:staticcheck // netlink reaches another namespace only through setns
}

func tableOf[Rows procfs.NetTCP | procfs.NetUDP](k kind, readIPv4, readIPv6 func() (Rows, error)) (table, error) {
	// IPv6 comes first, so that a process that ends in between is not taken for a kernel without it.
	six, err := readIPv6()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	four, err := readIPv4()
	if err != nil {
		return nil, err
	}
	found := table{}
	for _, row := range append(four, six...) {
		if port := int(row.LocalPort); k.states&(1<<row.St) != 0 {
			found[port] = append(found[port], socket{inode: uint32(row.Inode), unread: uint32(row.RxQueue), loopback: row.LocalAddr.IsLoopback(), peer: int(row.RemPort)})
		}
	}
	return found, nil
}
