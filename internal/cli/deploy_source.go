package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/program"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/registry/api"
)

const dockerfile = "Dockerfile"

var (
	errNoProgram  = usagef("the command after -- must start with its program, as in -- ./server --port {port}")
	sharedLibrary = regexp.MustCompile(`(?i)\.(so(\.\d+)*|dll|dylib)$`)
)

// lacksProgram reports whether a command is no more than arguments.
func lacksProgram(command []string) bool {
	return len(command) == 0 || strings.HasPrefix(command[0], "-")
}

// prepareBuild completes the command, and finds what is wrong before anything is sent.
// It returns what to pack, or nil for a source that is an archive already.
func prepareBuild(out *output, source string, wanted *api.DeploymentRequest) (*archive.Contents, error) {
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%q does not exist; an image goes after --image, and a program that is on the machines after --", source)
	case err != nil:
		return nil, err
	case info.IsDir():
		err = prepareFolder(out, source, wanted)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not a folder or a plain file", source)
	default:
		err = withFile(source, archive.CheckFormat)
		if err == nil {
			return nil, prepareArchive(source, wanted)
		}
		if f, _ := program.Inspect(source); f.Kind == program.Data {
			return nil, err
		}
		warnOfProgram(out, source, wanted)
		err = completeCommand(wanted, source, map[string]bool{filepath.Base(source): true})
	}
	if err != nil {
		return nil, err
	}
	return archive.List(source)
}

func withFile(name string, read func(io.Reader) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	return nil
}

func prepareArchive(source string, wanted *api.DeploymentRequest) error {
	if !lacksProgram(wanted.Command) {
		return nil
	}
	var top map[string]bool
	err := withFile(source, func(r io.Reader) (err error) {
		top, err = archive.TopFiles(r)
		return err
	})
	if err != nil {
		return err
	}
	return completeCommand(wanted, source, top)
}

func prepareFolder(out *output, dir string, wanted *api.DeploymentRequest) error {
	found, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	top := map[string]bool{}
	for _, f := range found {
		// Some file systems show every file as executable, so the contents count too.
		file := filepath.Join(dir, f.Name())
		inspected, _ := program.Inspect(file) // a file that cannot be read fails when it is packed
		info, err := f.Info()
		top[f.Name()] = err == nil && info.Mode().IsRegular() && archive.IsExecutable(file, info) &&
			(inspected.Kind == program.Binary || inspected.Kind == program.Script)
	}
	if err := completeCommand(wanted, dir, top); err != nil {
		return err
	}
	// A Dockerfile may make the program, and a name such as "node" may be found on the machine.
	if _, built := top[dockerfile]; built || !filepath.IsLocal(wanted.Command[0]) {
		return nil
	}
	name := wanted.Command[0]
	file := filepath.Join(dir, name)
	switch info, err := os.Stat(file); {
	case err != nil && strings.Contains(name, "/"):
		return fmt.Errorf("%q has no program %q; give its path from inside that folder", dir, name)
	case err == nil && info.Mode().IsRegular():
		if warnOfProgram(out, file, wanted); !archive.IsExecutable(file, info) {
			return fmt.Errorf("%q is not executable; run chmod +x on it", file)
		}
	}
	return nil
}

// completeCommand gives a command with no program the only executable among the files at a build's top.
func completeCommand(wanted *api.DeploymentRequest, source string, executable map[string]bool) error {
	if !lacksProgram(wanted.Command) {
		return nil
	}
	if _, built := executable[dockerfile]; built {
		if len(wanted.Command) > 0 {
			return errNoProgram
		}
		return nil
	}
	programs := slices.DeleteFunc(slices.Sorted(maps.Keys(executable)), func(name string) bool {
		return !executable[name] || sharedLibrary.MatchString(name)
	})
	switch len(programs) {
	case 0:
		return usagef("%q has no Dockerfile and no executable at its top; run chmod +x on the program, or name it, as in -- ./bin/server", source)
	case 1:
		wanted.Command = append([]string{"./" + programs[0]}, wanted.Command...)
		return nil
	}
	return usagef("%q has %d executables at its top, such as %q and %q; name the one to run, as in -- ./%s", source, len(programs), programs[0], programs[1], programs[0])
}

func warnOfProgram(out *output, file string, wanted *api.DeploymentRequest) {
	if err := program.CheckPlatform(file, ""); err != nil {
		out.notef("Warning: %v.", err)
	} else if why, needs := program.NeedsBase(file); needs && wanted.Runtime == api.RuntimeContainer && wanted.BaseImage == "" {
		out.notef("Warning: %q %s, which an empty image lacks; give --base-image, such as debian:stable-slim.", file, why)
	}
}
