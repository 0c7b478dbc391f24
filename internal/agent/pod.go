package agent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/inpod"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// HostPath is where a sidecar asks the cluster's agent for the address of its node.
const HostPath = "/v1/host"

// podData is the sidecar's data folder.
const podData = inpod.Volume + "/agent"

// Pod is what a pod's sidecar is told. The sidecar is an agent with that one process, whose usher is the cluster's agent.
type Pod struct {
	Start agentapi.Order
	// Key is the process's, and Token the sidecar's own.
	Key, Token                   string
	Ports                        []runner.Port
	Region, AgentURL, ProcessURL string
}

func (pod *Pod) config(host string) Config {
	return Config{
		URL: pod.AgentURL, Key: pod.Token, Region: pod.Region, PublicHost: host, ProcessURL: pod.ProcessURL,
		Runtime: api.RuntimeKubernetes, DataDir: podData, PingListen: "off", pod: pod,
	}
}

// Dir is the process's own folder.
func (pod *Pod) Dir() string { return path.Join(podData, processesDir, pod.Start.Process) }

// Variables returns those of a server that starts with no command of usher's, and so must find them in its pod's spec.
func (pod *Pod) Variables(host string) ([]string, error) {
	a, start := &Agent{config: pod.config(host)}, pod.Start.Start
	r := a.newRecord(pod.Start)
	r.Deployment, r.Rooms, r.Key, r.Ports, r.AppSecret = start.Deployment, start.Rooms, pod.Key, pod.Ports, start.AppSecret
	if r.Deployment.Agones {
		r.Agones = agones.DefaultPorts
	}
	env, err := a.fillVariables(r, r.values(""))
	return append(env, "USHER_ROOMS_FILE="+path.Join(podData, roomsDir, r.ID, runner.RoomsFile)), err
}

// RunPod is the sidecar. Once ctx has ended, it stays only until usher knows how its server ended.
func RunPod(ctx context.Context, pod *Pod, log zerolog.Logger) error {
	runtime, err := inpod.New(len(pod.Start.Start.Deployment.Command) > 0)
	if err != nil {
		return err
	}
	host, err := askHost(ctx, pod, log)
	if err != nil {
		return err
	}
	config := pod.config(host)
	config.Log = log
	a, err := start(ctx, config, func(context.Context, Config, string) (runner.Runtime, error) { return runtime, nil })
	if err != nil {
		return err
	}
	defer a.Stop()
	if err := runtime.LetStart(a.folder.path(roomsDir, pod.Start.Process)); err != nil {
		return err
	}
	isOver := func(p *process) bool {
		return !p.ReportedAt.IsZero() || ctx.Err() != nil && p.StartedAt.IsZero()
	}
	for len(a.find(isOver)) == 0 {
		time.Sleep(50 * time.Millisecond)
	}
	runtime.Release()
	// Kubernetes would start a sidecar again that ended before the game's container.
	<-ctx.Done()
	return nil
}

func askHost(ctx context.Context, pod *Pod, log zerolog.Logger) (host string, err error) {
	config := pod.config("")
	config.Log = log
	cluster := newFrontEnd(config, identity{})
	defer cluster.Close()
	for retry := (wait.Backoff{}); ; {
		var body io.ReadCloser
		call, cancel := context.WithTimeout(ctx, callLimit)
		if body, err = cluster.send(call, http.MethodGet, HostPath, nil); err == nil {
			err = json.NewDecoder(body).Decode(&host)
			body.Close()
		}
		cancel()
		if cluster.outage.note(ctx, "report", err); err == nil || !retry.Pause(ctx) {
			return host, err
		}
	}
}
