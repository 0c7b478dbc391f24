package server

import "golang.org/x/sys/unix"

// hasLeft reports whether the other end has closed the connection, also behind bytes that are not read yet.
func (c *conn) hasLeft() (left bool) {
	raw, err := c.SyscallConn()
	return err != nil || raw.Control(func(fd uintptr) {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0)
		left = ready > 0
	}) != nil || left
}
