package agent

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/query"
	"github.com/usher-rooms/usher/internal/agent/readylog"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// readyPoll is the pause between looks at a server that has bound its port, and is not ready.
const readyPoll = 20 * time.Millisecond

// signs is what a server has shown of itself since this agent began to watch it.
type signs struct {
	listens, logged bool
	misbound        string
	// players is nil until its query is answered. silentSince is zero while the last one was.
	players     *int
	silentSince time.Time
	// said is what it has told its Agones sidecar, and noSidecar why it has none.
	said      agones.Status
	noSidecar error
}

// unready says what keeps a process from being ready, beyond a port that it has yet to bind. It needs the lock.
func (p *process) unready() string {
	switch d := p.Deployment; {
	case p.Bound:
	case p.signs.noSidecar != nil:
		return p.signs.noSidecar.Error()
	case d.Agones && !p.signs.said.Ready:
		return "it has not called Ready of the Agones SDK, at the port in AGONES_SDK_GRPC_PORT or AGONES_SDK_HTTP_PORT"
	case !p.signs.listens:
		return p.signs.misbound
	case d.ReadyLog != "" && !p.signs.logged:
		return "it has bound its port, but no line of its output matches ready_log"
	case d.Query != "" && p.signs.players == nil:
		return fmt.Sprintf("it has bound its port, but answers no %s query; see its output", d.Query)
	}
	return ""
}

// awaitReadyLog reads a process's output until its ready_log matches.
func (a *Agent) awaitReadyLog(ctx context.Context, p *process, offset int64) {
	r := a.recordOf(p)
	matcher, err := readylog.New(r.Deployment.ReadyLog)
	if r.Bound || r.Deployment.ReadyLog == "" || err != nil {
		return
	}
	for more := true; !matcher.Matched(); {
		if !more && !wait.For(ctx, readyPoll) {
			return
		}
		var data []byte
		data, offset, more, _ = logfile.Read(p.dir, offset, agentapi.LogChunkBytes) // the next read may find it
		_, _ = matcher.Write(data)
	}
	a.locked(func() { p.signs.logged = true })
}

// keepQuerying asks a server for its players, from when it has bound its port.
func (a *Agent) keepQuerying(ctx context.Context, p *process) {
	r := a.recordOf(p)
	if r.Deployment.Query == "" {
		return
	}
	asked := r.Ports[max(0, slices.IndexFunc(r.Ports, func(port runner.Port) bool { return port.Name == "query" }))]
	hosts := a.config.ownHosts()
	if r.Runtime == api.RuntimeKubernetes {
		asked.Public = asked.Inside
	}
	for pause := time.Duration(0); wait.For(ctx, pause); {
		var listens bool
		if a.locked(func() { listens = p.signs.listens || p.Bound }); !listens {
			pause = readyPoll
			continue
		}
		began := time.Now()
		players, err := query.Players(ctx, r.Deployment.Query, net.JoinHostPort(hosts[0], strconv.Itoa(asked.Public)))
		if pause = query.Every; err != nil {
			hosts, pause = append(hosts[1:], hosts[0]), query.Every/4
		}
		if a.noteAnswer(p, began, players, err == nil) && a.look(p) {
			a.reportDue.raise()
		}
	}
}

// noteAnswer reports whether the count is new.
func (a *Agent) noteAnswer(p *process, askedAt time.Time, players int, answered bool) (isNew bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := &p.signs; answered {
		isNew, s.players, s.silentSince = s.players == nil || *s.players != players, &players, time.Time{}
	} else if s.silentSince.IsZero() {
		s.silentSince = askedAt
	}
	return isNew
}

// ownHosts returns the addresses at which this machine can reach its own servers. One may bind only the public one.
func (c *Config) ownHosts() []string {
	hosts := []string{"127.0.0.1"}
	own, _ := net.InterfaceAddrs() // loopback does for most
	for _, address := range own {
		if network, isIP := address.(*net.IPNet); isIP && network.Contains(net.ParseIP(c.PublicHost)) && (network.IP.IsLoopback() || network.IP.String() == c.PublicHost) {
			hosts = append(hosts, c.PublicHost)
		}
	}
	return hosts
}
