//go:build linux

package hathora

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	docker "github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/testenv"
)

// containerStudio has an agent that runs containers.
type containerStudio struct {
	*studio
	engine string
	// archive is the path of the game server and its Dockerfile, packed as Hathora's CLI would.
	archive string
}

// newContainerStudio makes a test parallel.
func newContainerStudio(t *testing.T) containerStudio {
	t.Helper()
	t.Parallel()
	s := containerStudio{newStudio(t), testenv.Engine(t), filepath.Join(t.TempDir(), "game.tgz")}
	s.startAgent("--runtime", "container", "--engine", s.engine)
	if out, err := exec.Command("tar", "-czf", s.archive, "-C", "gameserver", "Dockerfile", "-C", binaries, "gameserver").CombinedOutput(); err != nil {
		t.Fatalf("tar: %v: %s", err, out)
	}
	return s
}

// buildImage gives the engine an image of the game server, so that no registry is asked for it.
func (s containerStudio) buildImage() (name string) {
	s.t.Helper()
	name = "localhost/arena:2.0.0"
	engine, err := docker.New(docker.WithHost(s.engine))
	must(s.t, err)
	defer engine.Close()
	files, err := os.Open(s.archive)
	must(s.t, err)
	defer files.Close()
	answer, err := engine.ImageBuild(s.ctx, files, docker.ImageBuildOptions{Tags: []string{name}, Remove: true})
	must(s.t, err)
	defer answer.Body.Close()
	output, _ := io.ReadAll(answer.Body)
	if _, err := engine.ImageInspect(s.ctx, name); err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
	return name
}
