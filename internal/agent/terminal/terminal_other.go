//go:build !unix

package terminal

import "os"

// Open returns a pipe, since Windows has no such terminal.
func Open() (server, output *os.File, err error) {
	output, server, err = os.Pipe()
	return server, output, err
}
