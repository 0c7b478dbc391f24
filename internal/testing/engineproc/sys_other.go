//go:build !linux

package engineproc

import (
	"errors"
	"os/exec"
)

func dieWithParent(*exec.Cmd) {}

func ownFolder(string) error { return errors.ErrUnsupported }
