package engineproc

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
)

// BaseImage makes an image of this machine's loader, libc and /bin/sh, and returns its name.
func (e *Engine) BaseImage() (string, error) {
	const name, shell = "localhost/usher-base:latest", "/bin/sh"
	needs, err := exec.Command("ldd", shell).Output()
	if err != nil {
		return "", fmt.Errorf("ldd %s: %w", shell, err)
	}
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	for _, path := range append(regexp.MustCompile(`/\S+`).FindAllString(string(needs), -1), shell) {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		if err := archive.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(data))}); err != nil {
			return "", err
		}
		if _, err := archive.Write(data); err != nil {
			return "", err
		}
	}
	if err := archive.Close(); err != nil {
		return "", err
	}
	cmd := e.podman("import", "--quiet", "-", name)
	cmd.Stdin = &files
	return name, run(cmd)
}
