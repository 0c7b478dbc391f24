package main

import (
	"bytes"
	"cmp"
	"errors"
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
	"github.com/usher-rooms/usher/registry/api"
)

func (s starting) measureContainer(r *rig) (rows []row, err error) {
	if err := engineproc.Available(); err != nil {
		return skipped(s.name, err), nil
	}
	engine, err := engineproc.Start()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	direct, err := moby.New(moby.WithHost(engine.Host))
	if err != nil {
		return nil, err
	}
	defer direct.Close()
	// The highest port is the yardstick's.
	h, err := r.startHost("--runtime", "container", "--engine", engine.Host, "--ports", fmt.Sprint(engine.LowPort, "-", engine.HighPort-1))
	if err != nil {
		return nil, err
	}
	defer h.close()

	command := gameCommand("./"+filepath.Base(r.game), s.sdk)
	base, baseErr := engine.BaseImage()
	build, err := h.uploadGame()
	if err := cmp.Or(baseErr, err); err != nil {
		return nil, err
	} else if err := h.deploy(api.DeploymentRequest{Build: build.ID, BaseImage: base, Command: command}); err != nil {
		return nil, err
	}
	// The agent makes the image for the first room.
	first, err := h.open()
	if err := cmp.Or(err, h.matchmaker.DeleteRoom(r.ctx, hostedFleet, first)); err != nil {
		return nil, err
	}
	images, err := direct.ImageList(r.ctx, moby.ImageListOptions{Filters: moby.Filters{}.Add("label", "usher.build="+build.ID)})
	if err != nil {
		return nil, err
	} else if len(images.Items) != 1 {
		return nil, fmt.Errorf("the engine has %d images of the build", len(images.Items))
	}
	ours, theirs, err := s.sample(h, r.runs, func() (float64, error) {
		if err := h.awaitEmpty(direct); err != nil {
			return 0, err
		}
		ms, err := r.startContainer(direct, images.Items[0].ID, command, strconv.Itoa(engine.HighPort))
		return ms, cmp.Or(err, h.awaitEmpty(direct))
	})
	if err != nil {
		return nil, err
	}
	return []row{delayRow(s.name, "the engine alone", ours, theirs, s.mostMS)}, nil
}

// awaitEmpty keeps the removal of one container, which follows the report of its end, out of the next one's start.
func (h *host) awaitEmpty(engine *moby.Client) error {
	err := h.await("an engine with no container", func() (bool, error) {
		time.Sleep(100 * time.Millisecond) // a listing is slow, and holds up a removal
		left, err := engine.ContainerList(h.ctx, moby.ContainerListOptions{All: true})
		return len(left.Items) == 0, err
	})
	// Podman's helper tidies on after the container has left the list.
	time.Sleep(300 * time.Millisecond)
	return err
}

func (h *host) uploadGame() (api.Build, error) {
	var packed bytes.Buffer
	contents, err := archive.List(h.game)
	if err == nil {
		err = contents.Pack(&packed, io.Discard)
	}
	if err != nil {
		return api.Build{}, err
	}
	return h.operator.UploadBuild(h.ctx, hostedFleet, &packed, int64(packed.Len()))
}

// startContainer times the engine's own start of an image, until a player is inside.
func (r *rig) startContainer(engine *moby.Client, image string, command []string, port string) (ms float64, err error) {
	inside, began := network.MustParsePort(port+"/tcp"), time.Now()
	made, err := engine.ContainerCreate(r.ctx, moby.ContainerCreateOptions{
		Config: &container.Config{
			Image: image, Entrypoint: command, Env: []string{"PORT=" + port}, ExposedPorts: network.PortSet{inside: {}}, StopTimeout: new(0),
		},
		HostConfig: &container.HostConfig{
			NetworkMode: "bridge", Init: new(true),
			PortBindings: network.PortMap{inside: {{HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), HostPort: port}}},
		},
	})
	if err != nil {
		return 0, err
	}
	if _, err = engine.ContainerStart(r.ctx, made.ID, moby.ContainerStartOptions{}); err == nil {
		ms, err = r.knock(port, began)
	}
	_, removeErr := engine.ContainerRemove(r.ctx, made.ID, moby.ContainerRemoveOptions{Force: true})
	return ms, cmp.Or(err, removeErr)
}
