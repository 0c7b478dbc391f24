package plain

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/program"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
)

const (
	// These three lie in a process's own folder. Over a build, workFolder has only what differs from it.
	workFolder, tempFolder, scratchFolder = "work", "tmp", "overlay"
	defaultPath                           = "/usr/local/bin:/usr/bin:/bin"
)

// orderFor works out what the shim is to run.
func orderFor(spec runner.Spec) (order shim.Order, err error) {
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		return order, errors.New("an agent with the process runtime needs a command; add one to the deployment, or use a container agent")
	}
	if slices.ContainsFunc(slices.Concat(spec.Command, spec.Env), func(s string) bool { return strings.Contains(s, "\x00") }) {
		return order, errors.New("the command or env holds a NUL character, which no process can be given; remove it")
	}
	// The shim and the server work in other folders than the agent.
	order = shim.Order{
		Dir: absolute(spec.Dir), WorkDir: workDir(spec), TempDir: filepath.Join(absolute(spec.Dir), tempFolder), RoomsDir: absolute(spec.RoomsDir),
		Args: spec.Command, StopSignal: spec.StopSignal, StopInput: spec.StopInput,
	}
	for _, pair := range []string{"HOME=" + order.WorkDir, "TMPDIR=" + order.TempDir, "TERM=dumb"} {
		if name, _, _ := strings.Cut(pair, "="); !slices.ContainsFunc(spec.Env, func(given string) bool { return strings.HasPrefix(given, name+"=") }) {
			order.Env = append(order.Env, pair)
		}
	}
	path := cmp.Or(os.Getenv("PATH"), defaultPath)
	for _, pair := range spec.Env {
		if value, isPath := strings.CutPrefix(pair, "PATH="); isPath {
			path = value
		} else if !strings.HasPrefix(pair, roomsVariable) {
			order.Env = append(order.Env, pair)
		}
	}
	order.Env = append(order.Env, "PATH="+path, roomsSetting(spec))

	build := absolute(spec.BuildDir)
	name := spec.Command[0]
	if within, isOwn := strings.CutPrefix(name, order.WorkDir+"/"); isOwn {
		name = "./" + within
	}
	if order.Program, err = findProgram(name, build, path); err != nil {
		return order, err
	}
	err = program.Check(order.Program)
	// An engine looks for its data beside its program.
	if within, inBuild := strings.CutPrefix(order.Program, build+"/"); inBuild && build != "" {
		order.Program = filepath.Join(order.WorkDir, within)
	}
	return order, err
}

func workDir(spec runner.Spec) string { return filepath.Join(absolute(spec.Dir), workFolder) }

const roomsVariable = "USHER_ROOMS_FILE="

func roomsSetting(spec runner.Spec) string {
	return roomsVariable + filepath.Join(absolute(spec.RoomsDir), runner.RoomsFile)
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

func findProgram(name, build, path string) (string, error) {
	switch hasFolder := strings.Contains(name, "/"); {
	case filepath.IsAbs(name):
		return name, nil
	case hasFolder && build == "":
		return "", fmt.Errorf("the program %q is a relative path, and there is no build to find it in; give its full path", name)
	case hasFolder:
		return filepath.Join(build, name), nil
	}
	if inBuild := filepath.Join(build, name); build != "" {
		if info, err := os.Stat(inBuild); err == nil && !info.IsDir() {
			return inBuild, nil
		}
	}
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(build, dir)
		}
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err == nil && filepath.IsAbs(file) && !info.IsDir() && info.Mode()&0o111 != 0 {
			return file, nil
		}
	}
	if build != "" {
		return "", fmt.Errorf("the program %q does not exist at the top of the build, nor on PATH (%s); check the command's first word", name, path)
	}
	return "", fmt.Errorf("the program %q does not exist on PATH (%s); install it, or give its full path", name, path)
}
