//go:build !linux

package engineproc

import (
	"errors"
	"os/exec"
)

func dieWithParent(*exec.Cmd) {}

func lock(string) (func(), error) { return nil, errors.ErrUnsupported }

func ownFolder(string) error { return errors.ErrUnsupported }
