package container

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/program"
	"github.com/usher-rooms/usher/internal/agent/runner"
)

const (
	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	// largestRead is the largest program that is fetched from an image to be looked at.
	largestRead  = 512 << 20
	mostPrograms = 1024
)

// inBuild returns the file of a build that the command names, if there is one.
func inBuild(spec runner.Spec) (file string, found bool) {
	if spec.Build == "" || len(spec.Command) == 0 || !filepath.IsLocal(spec.Command[0]) {
		return "", false
	}
	file = filepath.Join(spec.BuildDir, spec.Command[0])
	info, err := os.Stat(file)
	return file, err == nil && !info.IsDir()
}

// checkBuild refuses a build with no Dockerfile that cannot run, before an image is made of it.
func checkBuild(spec runner.Spec) error {
	if len(spec.Command) == 0 && onEmptyImage(spec) {
		return errors.New("the build has no Dockerfile, so the deployment needs a command")
	}
	file, found := inBuild(spec)
	if !found {
		return nil
	}
	if err := program.CheckPlatform(file, runtime.GOARCH); err != nil {
		return renamed(err, file, spec.Command[0])
	}
	if why, needs := program.NeedsBase(file); needs && onEmptyImage(spec) {
		return fmt.Errorf("the program %q %s, which the empty image lacks; set base_image (debian:stable-slim, say), "+
			"add a Dockerfile, deploy a statically linked program, or set runtime to process", spec.Command[0], why)
	}
	return nil
}

// renamed calls a file what the studio calls it.
func renamed(err error, file, name string) error {
	return errors.New(strings.ReplaceAll(err.Error(), fmt.Sprintf("%q", file), fmt.Sprintf("%q", name)))
}

// checkProgram looks at the program in a container that has not started. Under an init the
// engine would start it whatever it is, and the studio would get only an exit code.
func (r *Runtime) checkProgram(ctx context.Context, spec runner.Spec, image localImage, id string, words []string) error {
	if len(words) == 0 {
		words = image.command
	}
	if len(words) == 0 {
		return errors.New("the image has no ENTRYPOINT or CMD, so the deployment needs a command")
	}
	key := [2]string{image.id, words[0]}
	if r.passed.Contains(key) {
		return nil
	}
	// As a job, so that many starts at once fetch the program once.
	return r.jobs.do(ctx, digest(key[:]...), io.Discard, func(ctx context.Context, _ io.Writer) error {
		err := r.examine(ctx, spec, id, words[0])
		if err == nil {
			r.passed.Add(key, struct{}{})
		}
		return err
	})
}

// examine lets pass what it cannot judge, such as a program behind a link.
func (r *Runtime) examine(ctx context.Context, spec runner.Spec, id, name string) error {
	found, err := r.inspect(ctx, id)
	if err != nil {
		return runner.MachineFault(err)
	}
	for _, place := range places(name, found.Config.WorkingDir, found.Config.Env) {
		got, err := r.engine.ContainerStatPath(ctx, id, client.ContainerStatPathOptions{Path: place})
		switch mode := got.Stat.Mode; {
		case errdefs.IsNotFound(err) || mode.IsDir():
			continue
		case err != nil || mode&fs.ModeSymlink != 0:
			return nil //nolint:nilerr // the start will tell
		case mode&0o111 == 0:
			return fmt.Errorf("the program %q is not executable; run chmod +x on it", name)
		case got.Stat.Size > largestRead:
			return nil
		}
		return r.examineFile(ctx, spec, id, place, name)
	}
	// A 404 also means that the container is gone, or that the engine stumbled.
	if _, err := r.inspect(ctx, id); err != nil {
		return runner.MachineFault(err)
	}
	where := "the image"
	if spec.Build != "" {
		where = "the build or its image"
	}
	return fmt.Errorf("the program %q does not exist in %s; check the command's first word", name, where)
}

// places lists where a container looks for a program.
func places(name, workingDir string, env []string) (list []string) {
	dirs := defaultPath
	for _, variable := range env {
		if value, is := strings.CutPrefix(variable, "PATH="); is {
			dirs = value
		}
	}
	if strings.Contains(name, "/") {
		dirs = ""
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		place := path.Join(dir, name)
		if !path.IsAbs(place) {
			place = path.Join("/", workingDir, place)
		}
		list = append(list, place)
	}
	return list
}

func (r *Runtime) examineFile(ctx context.Context, spec runner.Spec, id, place, name string) error {
	file := filepath.Join(spec.Dir, "program")
	defer os.Remove(file)
	if r.fetch(ctx, id, place, file) != nil {
		return nil //nolint:nilerr // the start will tell
	}
	if err := program.CheckPlatform(file, runtime.GOARCH); err != nil {
		return renamed(err, file, name)
	}
	why, needs := program.NeedsBase(file)
	if f, _ := program.Inspect(file); needs && path.IsAbs(f.Interpreter) {
		if _, err := r.engine.ContainerStatPath(ctx, id, client.ContainerStatPathOptions{Path: f.Interpreter}); errdefs.IsNotFound(err) {
			return fmt.Errorf("the program %q %s, which its image lacks; use a base image that has it", name, why)
		}
	}
	return nil
}

// fetch copies a file out of a container.
func (r *Runtime) fetch(ctx context.Context, id, from, to string) error {
	got, err := r.engine.CopyFromContainer(ctx, id, client.CopyFromContainerOptions{SourcePath: from})
	if err != nil {
		return err
	}
	defer got.Content.Close()
	archive := tar.NewReader(got.Content)
	if _, err := archive.Next(); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(archive, largestRead))
	return errors.Join(err, file.Close())
}
