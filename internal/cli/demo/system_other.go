//go:build !linux

package demo

import (
	"errors"
	"os"
)

func takeLock(*os.File) error { return errors.New("an agent needs Linux") }

func isGoTool(int) bool { return false }
