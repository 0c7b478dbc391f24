package clusterproc

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/usher-rooms/usher/internal/testing/layer"
)

const pauseImage = "localhost/pause:1"

// Image is the part of an image's config that tests set.
type Image struct {
	Entrypoint, Cmd, Env []string
	User, WorkingDir     string
}

// AddImage gives every node, and each later one, an image of some of this machine's files, by their paths in it.
func (c *Cluster) AddImage(name string, image Image, files map[string]string) error {
	content, err := layer.Of(files)
	if err != nil {
		return err
	}
	config, _ := json.Marshal(map[string]any{ // it has only text
		"os": "linux", "architecture": runtime.GOARCH, "config": image,
		"rootfs": map[string]any{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(content))}},
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	file := filepath.Join(c.dir, fmt.Sprint("image-", len(c.images)))
	err = os.WriteFile(file, layer.Tar(map[string][]byte{
		"layer": content, "config": config, "manifest.json": fmt.Appendf(nil, `[{"RepoTags": [%q], "Config": "config", "Layers": ["layer"]}]`, name),
	}), 0o600)
	c.images = append(c.images, file)
	for _, n := range c.nodes {
		if n.init.ProcessState == nil {
			err = cmp.Or(err, n.load(file))
		}
	}
	return err
}

// AddUsher adds an image like that of deploy/Dockerfile, and returns its name.
func (c *Cluster) AddUsher(program string) (string, error) {
	const name = "localhost/usher:1"
	return name, c.AddImage(name, Image{
		Entrypoint: []string{"usher"}, Cmd: []string{"serve"}, User: "65532:65532", Env: []string{"PATH=/usr/local/bin", "USHER_LISTEN=:8470", "USHER_DATA_DIR=/data"},
	}, map[string]string{"/usr/local/bin/usher": program})
}

// AddBase adds an image of this machine's loader, libc and /bin/sh, and returns its name.
func (c *Cluster) AddBase() (string, error) {
	const name = "localhost/usher-base:1"
	files, err := layer.Shell()
	return name, cmp.Or(err, c.AddImage(name, Image{}, files))
}

func (c *Cluster) addPauseImage() error {
	program, _ := exec.LookPath("catatonit") // Available has found it
	return c.AddImage(pauseImage, Image{Entrypoint: []string{"/catatonit", "-P"}}, map[string]string{"/catatonit": program})
}
