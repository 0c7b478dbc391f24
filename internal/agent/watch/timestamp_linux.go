package watch

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	errMoved         = errors.New("the descriptor no longer holds the socket")
	errOwnTimestamps = errors.New("the server takes the timestamps of its packets itself")
)

// notePackets moves last on to the latest packet that came to some sockets. before and unread have what waits in each.
func (o *owner) notePackets(sockets []socket, last *time.Time, before, unread map[uint32]uint32) {
	for _, s := range sockets {
		at, err := o.lastPacket(s.inode)
		// The kernel's timestamp moves only when the server reads a packet.
		if unread[s.inode] = s.unread; err != nil || s.unread > before[s.inode] {
			at = time.Now()
		}
		if at.After(*last) {
			*last = at
		}
	}
}

// lastPacket returns when the last packet that was read from a socket came, or zero.
func (o *owner) lastPacket(inode uint32) (time.Time, error) {
	at, err := o.held[inode].timestamp(inode)
	if errors.Is(err, errMoved) || errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EBADF) {
		o.refresh()
		holder, held := o.held[inode]
		if !held {
			return time.Time{}, o.unsure
		}
		return holder.timestamp(inode)
	}
	return at, err
}

// timestamp borrows the socket for a moment only: a copy that was kept would keep the port bound.
func (d descriptor) timestamp(inode uint32) (time.Time, error) {
	if d.pid == 0 {
		return time.Time{}, errMoved
	}
	pidfd, err := unix.PidfdOpen(d.pid, 0)
	if err != nil {
		return time.Time{}, err
	}
	defer unix.Close(pidfd)
	fd, err := unix.PidfdGetfd(pidfd, d.fd, 0)
	if err != nil {
		return time.Time{}, err
	}
	defer unix.Close(fd)

	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK || stat.Ino != uint64(inode) {
		return time.Time{}, errMoved
	}
	// With any of these, the kernel hands each timestamp to the server and keeps none.
	for _, option := range []int{unix.SO_TIMESTAMP, unix.SO_TIMESTAMPNS, unix.SO_TIMESTAMPNS_NEW, unix.SO_TIMESTAMP_NEW, unix.SO_TIMESTAMPING} {
		if on, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, option); err == nil && on != 0 {
			return time.Time{}, errOwnTimestamps
		}
	}
	var at unix.Timespec
	switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.SIOCGSTAMPNS, uintptr(unsafe.Pointer(&at))); errno {
	case 0:
		return time.Unix(at.Unix()), nil
	case unix.ENOENT:
		return time.Time{}, nil
	default:
		return time.Time{}, errno
	}
}
