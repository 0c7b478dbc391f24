//go:build !linux

package gameserver

import (
	"errors"
	"io"
)

func watchFolder(string) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }
