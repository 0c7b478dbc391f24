// Package program looks at a file that is to be run, so that an error can name
// the cause and the fix where the kernel would say "exec format error".
package program

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
)

// Check says why this machine cannot run a file, or returns nil.
func Check(file string) error {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the program %q does not exist; check the command's first word", file)
	case err != nil:
		return fmt.Errorf("the program %q cannot be reached: %w", file, errors.Unwrap(err))
	case info.IsDir():
		return fmt.Errorf("%q is a folder; name the program inside it", file)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is not a program, nor even a plain file; check the command's first word", file)
	case runtime.GOOS == "windows":
		return nil // it goes by the file's name, and says so itself
	}
	f, readErr := Inspect(file)
	if err := f.runsOn(file, runtime.GOOS, runtime.GOARCH); err != nil {
		return err
	}
	switch {
	case info.Mode()&0o111 == 0:
		return fmt.Errorf("the program %q is not executable; run chmod +x on it", file)
	case readErr != nil:
		return nil //nolint:nilerr // a program need not be readable to run
	case f.Kind == Data:
		return fmt.Errorf("%q is not a whole program, nor a script that starts with #!; build it again, or add a first line such as #!/bin/sh", file)
	}
	return f.findInterpreter(file)
}

// CheckPlatform says why a file is plainly not for Linux on a processor, which is
// named as in GOARCH, or is "" for any. What it cannot judge, it lets pass.
func CheckPlatform(file, arch string) error {
	f, _ := Inspect(file)
	return f.runsOn(file, "linux", arch)
}

// CheckLinux is [CheckPlatform] for a file that has been looked at, on any processor.
func (f File) CheckLinux(name string) error { return f.runsOn(name, "linux", "") }

// NeedsBase reports whether a program needs files that an empty image lacks.
// The reason completes a sentence that starts with the program's name.
func NeedsBase(file string) (why string, needs bool) {
	switch f, _ := Inspect(file); {
	case f.Kind == Script:
		return fmt.Sprintf("is a script, and needs %q", f.Interpreter), true
	case f.Interpreter != "":
		return fmt.Sprintf("is dynamically linked, and needs %q", f.Interpreter), true
	}
	return "", false
}

var (
	systems = map[string]string{"linux": "Linux", "windows": "Windows", "darwin": "macOS", "freebsd": "FreeBSD"}
	// narrower is the 32-bit code that a 64-bit processor may run too.
	narrower = map[string]string{"amd64": "386", "arm64": "arm"}
)

func (f File) runsOn(file, system, arch string) error {
	switch {
	case f.Kind == Script && strings.HasSuffix(f.Interpreter+f.argument, "\r"):
		return fmt.Errorf("the script %q has Windows line endings; save it with LF endings, or run dos2unix on it", file)
	case f.OS != "" && f.OS != system:
		return fmt.Errorf("%q is a program for %s, not %s; build or export it for %[3]s (in Go, GOOS=%s)",
			file, systems[f.OS], cmp.Or(systems[system], system), system)
	case f.Arch != "" && arch != "" && f.Arch != arch && f.Arch != narrower[arch]:
		return fmt.Errorf("%q is built for the %s architecture, and this machine is %s; build it for %[3]s (in Go, GOARCH=%[3]s)", file, f.Arch, arch)
	}
	return nil
}

func (f File) findInterpreter(file string) error {
	// A relative one is found from the process's folder, which is not known here.
	if !path.IsAbs(f.Interpreter) {
		return nil
	}
	missing := f.Interpreter
	if _, err := os.Stat(f.Interpreter); !errors.Is(err, fs.ErrNotExist) {
		missing = strings.TrimSpace(f.argument)
		if path.Base(f.Interpreter) != "env" || missing == "" || strings.ContainsAny(missing, " =/") {
			return nil
		}
		if _, err := exec.LookPath(missing); err == nil {
			return nil
		}
	}
	if f.Kind == Script {
		return fmt.Errorf("the script %q needs the interpreter %q, which this machine lacks; install it, or change the #! line", file, missing)
	}
	return fmt.Errorf("the program %q needs the interpreter %q, which this machine lacks; link it statically, or against this machine's C library", file, missing)
}
