// Package sidecar is the helper that serves the Agones SDK to one hosted server. The SDKs do not open their
// streams again, so it cannot be a part of the agent.
package sidecar

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/beater"
	"github.com/usher-rooms/usher/internal/agent/helper"
	"github.com/usher-rooms/usher/internal/agent/pipe"
	"github.com/usher-rooms/usher/internal/agent/statefile"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// Process is the helper. The agent wakes it after a change of the rooms file.
var Process = helper.Kind{Name: "usher-agones", Pipe: "agones.v1"}

func init() { Process.Main(run) }

// NewsPipe gets a byte when the status has changed, for the agent. It and the status lie in the server's folder.
const NewsPipe, stateFile = "agones.news", "agones.json"

// saveGap bounds the writes for a server that counts on every tick.
const saveGap = 20 * time.Millisecond

// Job is what the sidecar of one server does.
type Job struct {
	agones.Config
	URL, Key       string
	Dir, RoomsFile string
	// Server is the PID with which it ends. Caller is that of the tree which may call, and 0 in a network of its own.
	Server, Caller int
}

// saved is the state file, from which the agent takes the status, and the next sidecar the state.
type saved struct {
	Version int
	Status  agones.Status
	State   json.RawMessage
}

// networkSetting matches the variables that say how to reach usher.
var networkSetting = regexp.MustCompile(`(?i)^(SSL_CERT_\w+|\w+_proxy)=`)

// Start starts a sidecar on some listeners, which the caller still has to close.
func Start(job Job, listeners []net.Listener) error {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !networkSetting.MatchString(pair) })
	return Process.Start(job.Dir, job, append(env, "GOMAXPROCS=1"), listeners)
}

// Status returns what the server of a folder has said.
func Status(dir string) (agones.Status, error) {
	var file saved
	_, err := statefile.Read(dir, stateFile, &file)
	return file.Status, err
}

func run() error {
	var job Job
	listeners, err := helper.Inherit(&job)
	if err != nil {
		return err
	}
	usher, err := client.New(client.Options{URL: job.URL, Key: job.Key, Env: job.Env})
	if err != nil {
		return err
	}
	var before struct{ State agones.State }
	if _, err := statefile.Read(job.Dir, stateFile, &before); err != nil {
		return err
	}
	server := agones.New(job.Config, before.State)
	readRooms := func() {
		var file api.RoomsFile
		if text, err := os.ReadFile(job.RoomsFile); err == nil && json.Unmarshal(text, &file) == nil && len(file.Rooms) > 0 {
			server.Place(file.Rooms[len(file.Rooms)-1])
		}
		server.BeatSoon()
	}
	readRooms()
	defer server.Serve(listeners, job.Caller)()

	ctx, end := context.WithCancel(context.Background())
	go keepSaving(ctx, job.Dir, server)
	go func() {
		defer end()
		helper.AwaitEnd(job.Server, readRooms)
	}()
	// By the clock, its beats come after those of an earlier sidecar.
	server.KeepBeating(ctx, &beater.Beater{
		Client: usher, Fleet: job.Fleet, Instance: job.Name, Region: job.Region, Log: zerolog.Nop(), Seq: uint64(time.Now().UnixMilli()),
	})
	return nil
}

func keepSaving(ctx context.Context, dir string, server *agones.Server) {
	var told agones.Status
	for {
		select {
		case <-ctx.Done():
			return
		case <-server.Changed:
		}
		state, status := server.Save()
		if err := statefile.Write(dir, stateFile, saved{statefile.Version, status, state}); err != nil {
			wait.For(ctx, time.Second)
			wait.Wake(server.Changed)
		} else if status != told {
			told = status
			_ = pipe.Write(filepath.Join(dir, NewsPipe), "\n") // an agent that is away reads the file when it is back
		}
		if told.Ready {
			wait.For(ctx, saveGap)
		}
	}
}
