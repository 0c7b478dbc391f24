package main

import (
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"path/filepath"
	"strconv"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	moby "github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/testing/engineproc"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func (s starting) measureContainer(r *rig) []row {
	if err := engineproc.Available(); err != nil {
		return skipped(s.name, err)
	}
	engine := must.Get(engineproc.Start())
	r.onClose(func() { check(engine.Close()) })
	direct := must.Get(moby.New(moby.WithHost(engine.Host)))
	defer direct.Close()
	// The highest port is the yardstick's.
	h := r.startHost("--runtime", "container", "--engine", engine.Host, "--ports", fmt.Sprint(engine.LowPort, "-", engine.HighPort-1))

	command := gameCommand("./"+filepath.Base(r.game), s.sdk)
	base, build := must.Get(engine.BaseImage()), h.uploadGame()
	h.deploy(api.DeploymentRequest{Build: build.ID, BaseImage: base, Command: command})
	// The agent makes the image for the first room.
	check(h.matchmaker.DeleteRoom(r.ctx, hostedFleet, h.open()))
	images := must.Get(direct.ImageList(r.ctx, moby.ImageListOptions{Filters: moby.Filters{}.Add("label", "usher.build="+build.ID)}))
	if len(images.Items) != 1 {
		failf("the engine has %d images of the build", len(images.Items))
	}

	ours, theirs := s.sample(h, r.runs, func() float64 {
		h.awaitEmpty(direct)
		ms := r.startContainer(direct, images.Items[0].ID, command, strconv.Itoa(engine.HighPort))
		h.awaitEmpty(direct)
		return ms
	})
	return []row{delayRow(s.name, "the engine alone", ours, theirs, s.mostMS)}
}

// awaitEmpty keeps the removal of one container, which follows the report of its end, out of the next one's start.
func (h *host) awaitEmpty(engine *moby.Client) {
	h.await("an engine with no container", func() bool {
		time.Sleep(100 * time.Millisecond) // a listing is slow, and holds up a removal
		return len(must.Get(engine.ContainerList(h.ctx, moby.ContainerListOptions{All: true})).Items) == 0
	})
	// Podman's helper tidies on after the container has left the list.
	time.Sleep(300 * time.Millisecond)
}

func (h *host) uploadGame() api.Build {
	var packed bytes.Buffer
	check(must.Get(archive.List(h.game)).Pack(&packed, io.Discard))
	return must.Get(h.operator.UploadBuild(h.ctx, hostedFleet, &packed, int64(packed.Len())))
}

// startContainer times the engine's own start of an image, until a player is inside.
func (r *rig) startContainer(engine *moby.Client, image string, command []string, port string) float64 {
	inside, began := network.MustParsePort(port+"/tcp"), time.Now()
	made := must.Get(engine.ContainerCreate(r.ctx, moby.ContainerCreateOptions{
		Config: &container.Config{
			Image: image, Entrypoint: command, Env: []string{"PORT=" + port}, ExposedPorts: network.PortSet{inside: {}}, StopTimeout: new(0),
		},
		HostConfig: &container.HostConfig{
			NetworkMode: "bridge", Init: new(true),
			PortBindings: network.PortMap{inside: {{HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), HostPort: port}}},
		},
	}))
	must.Get(engine.ContainerStart(r.ctx, made.ID, moby.ContainerStartOptions{}))
	ms := r.knock("127.0.0.1:"+port, began)
	must.Get(engine.ContainerRemove(r.ctx, made.ID, moby.ContainerRemoveOptions{Force: true}))
	return ms
}
