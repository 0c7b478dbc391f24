package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestBadConfigNamesItsFlag(t *testing.T) {
	for _, c := range []struct {
		flag  string
		spoil func(*Config)
	}{
		{"--key", func(c *Config) { c.Key = " " }},
		{"--key", func(c *Config) { c.Key = "a\nb" }},
		{"--url", func(c *Config) { c.URL = "127.0.0.1:8470" }},
		{"--process-url", func(c *Config) { c.ProcessURL = "usher" }},
		{"--region", func(c *Config) { c.Region = "eu west" }},
		{"--public-host", func(c *Config) { c.PublicHost = "game.test:80" }},
		{"--public-host", func(c *Config) { c.PublicHost = "0.0.0.0" }},
		{"--ports", func(c *Config) { c.Ports = "30000" }},
		{"--ports", func(c *Config) { c.Ports = "9-8" }},
		{"--ports", func(c *Config) { c.Ports = "65535-65536" }},
		{"--runtime", func(c *Config) { c.Runtime = "docker" }},
		{"--ping-listen", func(c *Config) { c.PingListen = "8471" }},
		{"--cpu", func(c *Config) { c.CPU = math.NaN() }},
		{"--memory-mb", func(c *Config) { c.MemoryMB = -1 }},
		{"--run-as", func(c *Config) { c.RunAs, c.Runtime = "games", api.RuntimeContainer }},
	} {
		config := Config{URL: "http://127.0.0.1:8470", Key: agentKey}
		c.spoil(&config)
		if err := config.Check(); err == nil || !strings.Contains(err.Error(), c.flag) {
			t.Errorf("%+v: got %v, want a word of %s", config, err, c.flag)
		}
	}
}

func TestWrongKeyEndsTheAgentAndAnAbsentUsherDoesNot(t *testing.T) {
	r := newRig(t)
	r.config.Key = "another-key"
	a, err := r.tryStart()
	if err == nil {
		// On a busy machine the answer may come after Start has stopped waiting.
		err = <-a.Failed
		a.Stop()
	}
	if !errors.Is(err, api.ErrUnauthorized) || !strings.Contains(err.Error(), "--role agent") {
		t.Fatalf("got %v", err)
	}

	r.usher.away.Store(true)
	r.start().usher.away.Store(false)
	if err := <-r.agent.Failed; !errors.Is(err, api.ErrUnauthorized) {
		t.Fatalf("once usher is there: %v", err)
	}
	r.agent.Stop()

	r.config.Key = agentKey
	r.usher.away.Store(true)
	r.start().usher.away.Store(false)
	r.run("p1", api.Deployment{})
}

func TestStopAllWaitsForEveryGameServerAndStartsNoMore(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{})
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := r.agent.StopAll(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with a server that runs on: %v", err)
	}
	r.eventually("the signal", func() bool { return len(p.graces.get()) == 1 })
	p.exit(143)
	r.equal("error and removal", []any{r.agent.StopAll(t.Context()) == nil, p.gone.get()}, []any{true, true})
	r.orderStart("p2", api.Deployment{})
	r.equal("failure", r.reaches("p2", api.ProcessStopped).Failure, agentapi.FailureRefused)
}

type bridgedRuntime struct{ *fakeRuntime }

func (bridgedRuntime) Gateway(context.Context) (netip.Addr, error) {
	return netip.MustParseAddr("127.0.0.2"), nil
}

func TestContainersReachALoopbackUsherAtOneAddressAcrossRestarts(t *testing.T) {
	r := newRig(t)
	r.makeRuntime = func(context.Context, Config, string) (runner.Runtime, error) { return bridgedRuntime{r.runtime}, nil }
	env := r.start().run("p1", api.Deployment{}).spec.Env
	i := slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, "USHER_URL=http://127.0.0.2:") })
	if i < 0 {
		t.Fatal(env)
	}
	r.restart(func() {})
	response, err := http.Get(strings.TrimPrefix(env[i], "USHER_URL=") + "/v1/regions")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	r.equal("usher's answer to a call with no key", response.StatusCode, http.StatusUnauthorized)
}

func TestMachineNamesItsEcho(t *testing.T) {
	r := newRig(t)
	r.config.PingListen = "127.0.0.1:0"
	r.start().machineShows("an echo", func(m agentapi.Machine) bool { return m.PingPort != 0 })
	m := r.usher.reports.get()[0].Machine
	address := fmt.Sprint(m.Host, ":", m.PingPort)
	r.equal("url", m.PingURL, "ws://"+address+"/ws")
	conn := must.Get(net.Dial("udp", address))
	defer conn.Close()
	r.eventually("an answer", func() bool {
		conn.SetDeadline(time.Now().Add(time.Second))
		conn.Write([]byte("ping"))
		n, _ := conn.Read(make([]byte, 64))
		return n == 4
	})
}
