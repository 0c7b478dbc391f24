package container

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/moby/patternmatcher"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// seed lays a spec's own files over the working folder of a container that has not started.
func (r *Runtime) seed(ctx context.Context, spec runner.Spec, rec record) error {
	if spec.SeedDir == "" {
		return nil
	}
	files, packer := io.Pipe()
	defer files.Close()
	go func() {
		archive := tar.NewWriter(packer)
		err := addTree(archive, spec.SeedDir, "", new(patternmatcher.PatternMatcher), writableByAll)
		packer.CloseWithError(errors.Join(err, archive.Close()))
	}()
	_, err := r.engine.CopyToContainer(ctx, rec.Container, client.CopyToContainerOptions{DestinationPath: rec.WorkDir, Content: files})
	return errors.Join(err, os.RemoveAll(spec.SeedDir))
}

func (p *process) Files(ctx context.Context, name string, each func(*tar.Header, io.Reader) error) error {
	got, err := p.engine.CopyFromContainer(ctx, p.id, client.CopyFromContainerOptions{SourcePath: path.Join(p.record().WorkDir, name)})
	if err != nil {
		// A 404 also means that the container is gone, or that the engine stumbled.
		switch _, lost := p.find(ctx, p.id); {
		case errors.Is(lost, runner.ErrGone):
			return lost
		case lost == nil && errdefs.IsNotFound(err):
			return nil
		}
		return p.classify(ctx, err)
	}
	defer got.Content.Close()
	for files := tar.NewReader(got.Content); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return p.classify(ctx, err)
		}
		if header.Name = path.Join(path.Dir(name), header.Name); header.Typeflag == tar.TypeLink {
			header.Linkname = path.Join(path.Dir(name), header.Linkname)
		}
		if err := each(header, files); err != nil {
			return p.classify(ctx, err)
		}
	}
}
