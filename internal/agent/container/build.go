package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/containerd/errdefs"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// buildMount is where the files of a build with no Dockerfile lie, and its working directory.
const buildMount = "/app"

// built returns the image of a build, which is made once for each base image.
func (r *Runtime) built(ctx context.Context, spec runner.Spec, log io.Writer) (localImage, error) {
	if hasDockerfile(spec) {
		return r.build(ctx, spec.Build, "dockerfile", log, func(w io.Writer) error { return packContext(w, spec.BuildDir) })
	}
	if err := checkBuild(spec); err != nil {
		return localImage{}, err
	}
	from, pinned := "scratch", ""
	if !onEmptyImage(spec) {
		base, err := r.pulled(ctx, spec, spec.BaseImage, log)
		if err != nil {
			return localImage{}, fmt.Errorf("base_image: %w", err)
		}
		from, pinned = base.id, base.digest
	}
	image, err := r.build(ctx, spec.Build, digest(from, buildMount), log, func(w io.Writer) error { return packFiles(w, spec.BuildDir, from) })
	image.holdsBuild, image.digest = true, pinned
	return image, err
}

func hasDockerfile(spec runner.Spec) bool {
	info, err := os.Stat(filepath.Join(spec.BuildDir, "Dockerfile"))
	return err == nil && !info.IsDir()
}

func onEmptyImage(spec runner.Spec) bool { return spec.BaseImage == "" || spec.BaseImage == "scratch" }

func (r *Runtime) build(ctx context.Context, build, tag string, log io.Writer, pack func(io.Writer) error) (localImage, error) {
	name := "localhost/usher-build-" + digest(r.machine, build) + ":" + tag
	return r.obtain(ctx, name, log, func(ctx context.Context, log io.Writer) error {
		fmt.Fprintf(log, "usher: making an image of the build %s\n", build)
		options := client.ImageBuildOptions{
			Tags: []string{name}, Remove: true, ForceRemove: true,
			Labels: map[string]string{machineLabel: r.machine, buildLabel: build},
		}
		if tag == "dockerfile" {
			options.AuthConfigs = r.credentials(ctx, log, (*configfile.ConfigFile).GetAllCredentials)
		}
		files, packer := io.Pipe()
		packed := make(chan error, 1)
		go func() {
			err := pack(packer)
			packed <- err
			packer.CloseWithError(err)
		}()
		r.layers.begin()
		defer r.sweepLayers(ctx)
		answer, err := r.engine.ImageBuild(ctx, files, options)
		if err == nil {
			err = relay(answer.Body, io.MultiWriter(log, &r.layers))
			answer.Body.Close()
		}
		files.Close()
		if unpacked := <-packed; unpacked != nil && !errors.Is(unpacked, io.ErrClosedPipe) {
			err = unpacked
		}
		if err != nil {
			return fmt.Errorf("the image build failed, and the log has its output: %w", err)
		}
		return nil
	})
}

// RemoveBuild removes the images made from a build. It fails for one that a container still uses.
func (r *Runtime) RemoveBuild(ctx context.Context, build string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	images, err := r.engine.ImageList(ctx, client.ImageListOptions{Filters: client.Filters{}.Add("label", buildLabel+"="+build)})
	for _, image := range images.Items {
		if image.Labels[machineLabel] != r.machine || image.Labels[buildLabel] != build {
			continue
		}
		if _, failed := r.engine.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{PruneChildren: true}); !errdefs.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
