package engineproc

import (
	"bytes"

	"github.com/usher-rooms/usher/internal/testing/layer"
)

// BaseImage makes an image of this machine's loader, libc and /bin/sh, and returns its name.
func (e *Engine) BaseImage() (string, error) {
	const name = "localhost/usher-base:latest"
	files, err := layer.Shell()
	if err != nil {
		return "", err
	}
	content, err := layer.Of(files)
	if err != nil {
		return "", err
	}
	cmd := e.podman("import", "--quiet", "-", name)
	cmd.Stdin = bytes.NewReader(content)
	return name, run(cmd)
}
