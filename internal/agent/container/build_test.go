package container

import (
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestBuildIsMadeOnceForEachBaseImage(t *testing.T) {
	t.Parallel()
	engine := newProxy(t)
	var builds atomic.Int32
	engine.set(func(w http.ResponseWriter, r *http.Request, behind http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/build") {
			builds.Add(1)
		}
		behind.ServeHTTP(w, r)
	})
	r := open(t, engine.host)
	first := ownBuild(t, map[string]string{"game": contents(serverDir, "server")})
	same := func(base string) runner.Spec {
		spec := server(t)
		spec.Build, spec.BuildDir, spec.BaseImage, spec.Command = first.Build, first.BuildDir, base, []string{"./game", "exit=0"}
		return spec
	}
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() { t.Run("at once", func(t *testing.T) { supervise(t, r.Start, same("")).ends(t, 0) }) })
	}
	starts.Wait()
	r = open(t, engine.host)
	supervise(t, r.Start, same("")).ends(t, 0)
	supervise(t, r.Start, same(baseImage)).ends(t, 0)

	images := func() int {
		only := client.ImageListOptions{Filters: client.Filters{}.Add("label", buildLabel+"="+first.Build)}
		return len(must.Get(r.engine.ImageList(t.Context(), only)).Items)
	}
	if builds.Load() != 2 || images() != 2 {
		t.Errorf("%d builds made %d images; want 2 of each", builds.Load(), images())
	}
	if err := r.RemoveBuild(t.Context(), first.Build); err != nil || images() != 0 {
		t.Errorf("%d images are left: %v", images(), err)
	}
	if _, found, _ := r.lookUp(t.Context(), baseImage); !found {
		t.Error("the base image went too")
	}
}

func TestDynamicProgramRunsOnABaseImageBesideItsData(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	// The base image has an sh too, and the build's comes first.
	spec := ownBuild(t, map[string]string{"sh": contents("/bin/sh"), "data/map 1": "desert\n"},
		"sh", "-c", `read map < "data/map 1"; echo "$0 on $map"`)
	spec.BaseImage = baseImage
	supervise(t, r.Start, spec).ends(t, 0)
	has(t, logOf(spec), "making an image", "/app/sh on desert")
}

func TestDockerfileIsBuiltWithoutWhatItIgnores(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	spec := ownBuild(t, map[string]string{
		"Dockerfile": "FROM " + baseImage + "\nCOPY . /srv/\nRUN echo made-$((6*7))\nCMD echo /srv/*.txt\n",
		"kept.txt":   "", "secret.txt": "", ".dockerignore": "secret*\nDockerfile\n",
	})
	supervise(t, r.Start, spec).ends(t, 0)
	has(t, logOf(spec), "made-42", "/srv/kept.txt\n")
}

func TestFailedBuildShowsItsOutputAndLeavesNoImage(t *testing.T) {
	r := open(t, sharedHost(t))
	images := func() int {
		return len(must.Get(r.engine.ImageList(t.Context(), client.ImageListOptions{All: true})).Items)
	}
	before := images()
	spec := ownBuild(t, map[string]string{"Dockerfile": "FROM " + baseImage + "\nCOPY . /srv/\nRUN echo broke-$((6*7)); exit 3\n"})
	_, err := r.Start(t.Context(), spec)
	has(t, fmt.Sprint(err), "image build failed", "exit 3")
	has(t, logOf(spec), "broke-42")
	if errors.Is(err, runner.ErrMachine) || images() != before {
		t.Errorf("%d images became %d, after: %v", before, images(), err)
	}
}

func TestWhatCannotRunIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	foreign := []byte(contents(serverDir, "server"))
	foreign[18] = map[bool]byte{true: 62, false: 183}[runtime.GOARCH == "arm64"] // the ELF header's machine
	const scratch = "FROM scratch\nCOPY game /\nCMD [\"/game\"]\n"
	image := func(name string, command ...string) runner.Spec {
		spec := server(t)
		spec.Build, spec.Image, spec.Command = "", name, command
		return spec
	}
	for name, c := range map[string]struct {
		spec runner.Spec
		says []string
	}{
		"dynamic":          {ownBuild(t, map[string]string{"game": contents("/bin/sh")}, "game"), []string{"dynamically linked", "base_image"}},
		"script":           {ownBuild(t, map[string]string{"game": "#!/bin/sh\n"}, "./game"), []string{"is a script", "base_image"}},
		"foreign":          {ownBuild(t, map[string]string{"game": string(foreign)}, "game"), []string{`"game" is built for`, "architecture"}},
		"no command":       {ownBuild(t, map[string]string{"game": ""}), []string{"needs a command"}},
		"not in the build": {ownBuild(t, map[string]string{"game": ""}, "gmae"), []string{`"gmae" does not exist in the build`}},
		"not in the image": {image(baseImage, "/opt/game"), []string{`"/opt/game" does not exist in the image`}},
		"bad name":         {image("Arena\nRUN x"), []string{"not an image's name"}},
		"no image":         {image("", "game"), []string{"needs an image or a build"}},
		"foreign in a Dockerfile": {ownBuild(t, map[string]string{"game": string(foreign), "Dockerfile": scratch}),
			[]string{`"/game" is built for`}},
		"dynamic in a Dockerfile": {ownBuild(t, map[string]string{"game": contents("/bin/sh"), "Dockerfile": scratch}),
			[]string{"dynamically linked", "base image"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := r.Start(t.Context(), c.spec)
			if has(t, fmt.Sprint(err), c.says...); errors.Is(err, runner.ErrMachine) {
				t.Errorf("the machine is blamed for: %v", err)
			}
			leavesNoContainer(t, r, c.spec)
		})
	}
}
