package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/jsonstream"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// localImage is what the runtime needs to know of an image that the engine has.
type localImage struct {
	id, platform string
	size         int64
	// command is the image's own.
	command             []string
	workDir, stopSignal string
	// sources are its names in registries, and digest its own in that of the deployment.
	sources []string
	digest  string
	// holdsBuild says that a build's files lie in buildMount.
	holdsBuild bool
}

// image pulls or builds a process's image, if the engine lacks it.
func (r *Runtime) image(ctx context.Context, spec runner.Spec, log io.Writer) (localImage, error) {
	switch {
	case spec.Build != "":
		return r.built(ctx, spec, log)
	case spec.Image != "":
		return r.pulled(ctx, spec, spec.Image, log)
	}
	return localImage{}, errors.New("a container needs an image or a build, and the deployment has only a command")
}

// MakeImage builds the Dockerfile of a spec's build, or pulls its image, and returns the size in bytes.
// A process of the same source then finds the image there.
func (r *Runtime) MakeImage(ctx context.Context, spec runner.Spec, log io.Writer) (size int64, err error) {
	if spec.Build != "" && !hasDockerfile(spec) {
		return 0, errors.New("the build has no file named Dockerfile at the top of its archive")
	}
	image, err := r.image(ctx, spec, log)
	return image.size, err
}

func (r *Runtime) lookUp(ctx context.Context, name string) (image localImage, found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	got, err := r.engine.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return localImage{}, false, nil
	}
	if err != nil {
		return localImage{}, false, runner.MachineFault(fmt.Errorf("the container engine at %s: %w", r.host, err))
	}
	image = localImage{id: got.ID, platform: got.Os + "/" + got.Architecture, size: got.Size, workDir: "/", sources: got.RepoDigests}
	if got.Config != nil {
		image.workDir, image.stopSignal = cmp.Or(got.Config.WorkingDir, "/"), got.Config.StopSignal
		image.command = append(image.command, got.Config.Entrypoint...)
		image.command = append(image.command, got.Config.Cmd...)
	}
	return image, true, nil
}

// obtain returns an image, which it first makes if the engine lacks it.
func (r *Runtime) obtain(ctx context.Context, name string, log io.Writer, produce func(context.Context, io.Writer) error) (localImage, error) {
	image, found, err := r.lookUp(ctx, name)
	if err != nil || found {
		return image, err
	}
	err = r.jobs.do(ctx, name, log, func(ctx context.Context, log io.Writer) error {
		// A job for it may have ended since the look above.
		if _, found, err := r.lookUp(ctx, name); err != nil || found {
			return err
		}
		return outlastRegistry(ctx, log, func() error { return produce(ctx, log) })
	})
	if err != nil {
		return localImage{}, err
	}
	if image, found, err = r.lookUp(ctx, name); err == nil && !found {
		err = runner.MachineFault(fmt.Errorf("the container engine made the image %q, and then did not have it", name))
	}
	return image, err
}

func runsHere(platform string) bool {
	return platform == "linux/"+runtime.GOARCH || platform == "linux/386" && runtime.GOARCH == "amd64" ||
		platform == "linux/arm" && runtime.GOARCH == "arm64"
}

// relay writes the messages of a pull or a build as text, and returns the error that ends them.
func relay(answer io.Reader, log io.Writer) error {
	for messages := json.NewDecoder(answer); ; {
		var m struct {
			jsonstream.Message
			Text string `json:"error"`
		}
		err := messages.Decode(&m)
		if m.Error != nil {
			m.Text = cmp.Or(m.Error.Message, m.Text)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case m.Text != "":
			fmt.Fprintln(log, strings.TrimSpace(m.Text))
			return errors.New(strings.TrimSpace(m.Text))
		case m.Stream != "":
			fmt.Fprint(log, m.Stream)
		case m.Status != "" && (m.Progress == nil || m.Progress.Current == 0):
			fmt.Fprintln(log, strings.TrimSpace(m.ID+" "+m.Status))
		}
	}
}
