//go:build linux

package hathora

import (
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	docker "github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// containerStudio has an agent that runs containers.
type containerStudio struct {
	*studio
	engine string
}

// newContainerStudio makes a test parallel.
func newContainerStudio(t *testing.T) containerStudio {
	t.Helper()
	t.Parallel()
	s := containerStudio{newStudio(t), testenv.Engine(t)}
	s.startAgent("--runtime", "container", "--engine", s.engine)
	return s
}

// pack returns the path of an archive of the game server, its Dockerfile, and so many bytes that do not compress.
func (s containerStudio) pack(assetBytes int) (path string) {
	s.t.Helper()
	dir, assets := s.t.TempDir(), make([]byte, assetBytes)
	rand.Read(assets)
	must.Do(s.t, os.WriteFile(filepath.Join(dir, "assets"), assets, 0o600))
	path = filepath.Join(dir, "game.tgz")
	tar := exec.Command("tar", "-czf", path, "-C", "gameserver", "Dockerfile", "-C", dir, "assets", "-C", binaries, "gameserver")
	if out, err := tar.CombinedOutput(); err != nil {
		s.t.Fatalf("tar: %v: %s", err, out)
	}
	return path
}

// buildImage gives the engine an image of the game server, so that no registry is asked for it.
func (s containerStudio) buildImage(archive string) (name string) {
	s.t.Helper()
	name = "localhost/arena:2.0.0"
	engine, err := docker.New(docker.WithHost(s.engine))
	must.Do(s.t, err)
	defer engine.Close()
	files, err := os.Open(archive)
	must.Do(s.t, err)
	defer files.Close()
	answer, err := engine.ImageBuild(s.ctx, files, docker.ImageBuildOptions{Tags: []string{name}, Remove: true})
	must.Do(s.t, err)
	defer answer.Body.Close()
	output, _ := io.ReadAll(answer.Body)
	if _, err := engine.ImageInspect(s.ctx, name); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
	return name
}
