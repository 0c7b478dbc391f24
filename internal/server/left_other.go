//go:build !linux

package server

// hasLeft cannot tell here, so only its deadline stops a request.
func (*conn) hasLeft() bool { return false }
