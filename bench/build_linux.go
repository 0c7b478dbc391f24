package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const largeBuildName = "Room in a new plain process, from a large build"

// measureLargeBuild shows what a working folder of its own costs a process.
func measureLargeBuild(r *rig) []row {
	const fileSize, mostMS = 1 << 30 / 5000, 200
	files := r.processes / 2
	h := r.startHost("--ports", plainPorts)
	body, packer := io.Pipe()
	go func() { packer.CloseWithError(packLargeBuild(packer, r.game, files, fileSize)) }()
	build := must.Get(h.operator.UploadBuild(h.ctx, hostedFleet, body, -1))
	command := r.plainGame(false)
	h.deploy(api.DeploymentRequest{Command: command})
	h.deploy(api.DeploymentRequest{Build: build.ID, Command: append([]string{"./game"}, command[1:]...)})

	var times [2][]float64
	for range r.runs {
		for i := range times {
			must.Get(h.operator.Activate(h.ctx, hostedFleet, i+1))
			ms, _ := starting{}.sample(h, startsPerRun, nil)
			times[i] = append(times[i], ms...)
		}
	}
	name := fmt.Sprintf("%s: %s files, %.1f GiB", largeBuildName, thousands(float64(files)), float64(files*fileSize)/(1<<30))
	return []row{delayRow(name, "with no build", times[1], times[0], mostMS)}
}

func packLargeBuild(to io.Writer, game string, files, fileSize int) error {
	zipped := gzip.NewWriter(to)
	archive := tar.NewWriter(zipped)
	add := func(name string, content []byte) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	}
	program, err := os.ReadFile(game)
	if err == nil {
		err = add("game", program)
	}
	for i, content := 0, make([]byte, fileSize); i < files && err == nil; i++ {
		err = add(fmt.Sprintf("data/%d/%d.pak", i%50, i), content)
	}
	return errors.Join(err, archive.Close(), zipped.Close())
}
