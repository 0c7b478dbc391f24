package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/program"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	errNoProgram  = usagef("the command after -- must start with its program, as in -- ./server --port {port}")
	sharedLibrary = regexp.MustCompile(`(?i)\.(so(\.\d+)*|dll|dylib)$`)
	// litter is what macOS adds to an archive.
	litter = regexp.MustCompile(`(^|/)(\._|\.DS_Store$|__MACOSX/)`)
)

// source is a folder, a program or an archive that is to be a build.
type source struct {
	name  string
	isDir bool
	// contents is nil for an archive.
	contents *archive.Contents
	files    map[string]archive.File
}

// openSource finds what is wrong with the files before anything is sent.
func openSource(name string) (*source, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%q does not exist; an image goes after --image, and a program that is on the machines after --", name)
	case err != nil:
		return nil, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not a folder or a plain file", name)
	}
	s := &source{name: name, isDir: info.IsDir()}
	if f, _ := program.Inspect(name); !s.isDir && f.Kind == program.Data {
		err = withFile(name, func(r io.Reader) (err error) {
			s.files, err = archive.Files(r)
			return err
		})
	} else if s.contents, err = archive.List(name); err == nil {
		s.files, err = s.contents.Files()
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(s.files, func(name string, _ archive.File) bool { return litter.MatchString(name) })
	names := strings.Join(slices.Sorted(maps.Keys(s.files)), "")
	if strings.Contains(names, `\`) && !strings.Contains(names, "/") {
		return nil, fmt.Errorf("%q has backslashes in its paths, which Linux does not take for folders; deploy the folder itself, or pack it with tar", name)
	}
	return s, nil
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

// lacksProgram reports whether a command is no more than arguments.
func lacksProgram(command []string) bool {
	return len(command) == 0 || strings.HasPrefix(command[0], "-")
}

func (s *source) hasDockerfile() bool {
	_, has := s.files["Dockerfile"]
	return has
}

// lacks reports whether a command's first word is a path in the build that leads to nothing.
// A name such as "node" may be found on the machine.
func (s *source) lacks(word string) bool {
	name := path.Clean(strings.TrimPrefix(word, "{dir}/"))
	if !strings.Contains(word, "/") || !filepath.IsLocal(name) || strings.Contains(name, "{") {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if s.files[dir].Link {
			return false
		}
	}
	_, has := s.files[name]
	return !has
}

// command completes the one that was given. With none, that of the last version goes on as far as it fits.
func (s *source) command(given, last []string) ([]string, error) {
	switch {
	case len(given) > 0:
	case len(last) > 0 && !s.lacks(last[0]):
		return last, nil
	case len(last) > 0 && !s.hasDockerfile():
		name, err := s.onlyProgram()
		return append([]string{name}, last[1:]...), err
	}
	switch {
	// A Dockerfile may make the program.
	case s.hasDockerfile() && len(given) > 0 && lacksProgram(given):
		return nil, errNoProgram
	case s.hasDockerfile():
		return given, nil
	case lacksProgram(given):
		name, err := s.onlyProgram()
		return append([]string{name}, given...), err
	case s.lacks(given[0]):
		return nil, fmt.Errorf("%q has no program %q; %s", s.name, given[0], s.advice("give its path from inside that folder"))
	}
	return given, nil
}

// onlyProgram prefers those that are marked as executable. Some systems mark every file, and some none.
func (s *source) onlyProgram() (string, error) {
	var all, marked []string
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if f := s.files[name]; f.Kind != program.Data && !strings.Contains(name, "/") && !sharedLibrary.MatchString(name) {
			if all = append(all, name); f.Marked {
				marked = append(marked, name)
			}
		}
	}
	if len(marked) > 0 {
		all = marked
	}
	switch len(all) {
	case 0:
		return "", usagef("%q has no Dockerfile and no program at its top; %s", s.name, s.advice("name the program, as in -- ./bin/server"))
	case 1:
		return "./" + all[0], nil
	}
	return "", usagef("%q has %d programs at its top, such as %q and %q; name the one to run, as in -- ./%[3]s", s.name, len(all), all[0], all[1])
}

// advice tells of a folder that holds everything, which is the usual cause of a program that is not found.
func (s *source) advice(otherwise string) string {
	tops := map[string]bool{}
	for name := range s.files {
		top, _, _ := strings.Cut(name, "/")
		tops[top] = true
	}
	for top := range tops {
		if _, isFile := s.files[top]; !isFile && len(tops) == 1 {
			return fmt.Sprintf("all of it lies in the folder %q, so deploy that folder, or pack from inside it with tar -C FOLDER .", top)
		}
	}
	return otherwise
}

// warn tells what is left out, and why the program is unlikely to run.
func (s *source) warn(out *output, wanted *api.DeploymentRequest) {
	if s.contents != nil && len(s.contents.LeftOut) > 0 {
		const most = 10
		names := remarks(slices.Clone(s.contents.LeftOut[:min(most, len(s.contents.LeftOut))]))
		names.add(len(s.contents.LeftOut) > most, fmt.Sprintf("and %d more", len(s.contents.LeftOut)-most))
		out.notef("Left out: %s. A line such as !NAME in %s takes one in.", names, archive.IgnoreFile)
	}
	if len(wanted.Command) == 0 || s.hasDockerfile() {
		return
	}
	name, file := path.Clean(wanted.Command[0]), s.name
	if s.isDir {
		file = filepath.Join(s.name, name)
	}
	if err := s.files[name].CheckLinux(name); err != nil {
		out.notef("Warning: %v.", err)
	} else if why, needs := program.NeedsBase(file); needs && wanted.Runtime == api.RuntimeContainer && wanted.BaseImage == "" {
		out.notef("Warning: %q %s, which an empty image lacks; give --base-image, such as debian:stable-slim.", name, why)
	}
}
