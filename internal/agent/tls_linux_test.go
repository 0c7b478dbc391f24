package agent

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	docker "github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/relay"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	echoArgument = "be-an-echo"
	echoMemoryMB = 64
)

// beAnEcho knows no TLS. Its first address has a WebSocket echo, and each other one answers a
// client that has finished sending. The message "work" keeps a core busy from then on.
func beAnEcho(addresses []string) {
	ballast := slices.Repeat([]byte{1}, echoMemoryMB<<20)
	for _, address := range addresses[1:] {
		listener := must.Get(net.Listen("tcp", address))
		go func() {
			for {
				conn := must.Get(listener.Accept())
				heard, _ := io.ReadAll(conn)
				fmt.Fprintf(conn, "%s from %s", heard, os.Getenv("HATHORA_PROCESS_ID"))
				conn.Close()
			}
		}()
	}
	panic(http.ListenAndServe(addresses[0], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for conn := must.Get(websocket.Accept(w, r, nil)); ; {
			kind, message, err := conn.Read(r.Context())
			if err != nil {
				conn.CloseNow()
				return
			}
			conn.Write(r.Context(), kind, message)
			for string(message) == "work" {
				ballast[0]++
			}
		}
	})))
}

func (r *rig) useCertificate() *tls.Config {
	c := testenv.SelfSigned(r)
	r.config.TLSCert, r.config.TLSKey = c.CertFile, c.KeyFile
	r.Cleanup(func() { relay.Process.End(filepath.Join(r.config.DataDir, processesDir, "p1")) })
	return c.Client()
}

// echoes opens a WebSocket, and fails unless a message comes back.
func (r *rig) echoes(url string, trust *tls.Config, message string) *websocket.Conn {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}}) //nolint:bodyclose // the connection has it
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { conn.CloseNow() })
	conn.Write(ctx, websocket.MessageText, []byte(message))
	if _, got, err := conn.Read(ctx); string(got) != message {
		r.Fatalf("%s answered %q, %v", url, got, err)
	}
	return conn
}

func (r *rig) comesToShow(what string, matches func(agentapi.ProcessReport) bool) {
	r.Helper()
	r.eventually("the echo to show "+what, func() bool {
		history := r.usher.history("p1")
		return len(history) > 0 && matches(history[len(history)-1])
	})
}

func local(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// playBehindTLS takes a real echo from its start, over a restart of the agent, to its stop.
func (r *rig) playBehindTLS(d api.Deployment, whileRunning func()) {
	trust := r.useCertificate()
	r.makeRuntime = newRuntime
	r.start()
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		r.agent.StopAll(ctx)
	}()
	d.Transport, d.ExtraPorts = api.TransportWSS, []api.NamedPort{{Name: "chat", Port: 7778, Transport: api.TransportTLS}}
	r.order("p1", agentapi.Order{Do: agentapi.DoStart, Start: &agentapi.Start{Deployment: d, AppSecret: "the-secret"}})
	got := r.reported("p1", "past its start", func(p agentapi.ProcessReport) bool { return p.Status != api.ProcessStarting })
	r.equal(fmt.Sprintf("status of %+v", got), got.Status, api.ProcessRunning)
	url := "wss://" + local(got.Port)
	whileRunning()

	stranger := must.Get(net.Dial("tcp", local(got.Port)))
	defer stranger.Close()
	ann, bob := r.echoes(url, trust, "ann"), r.echoes(url, trust, "bob")
	r.comesToShow("two players", func(p agentapi.ProcessReport) bool { return p.Connections == 2 && p.IdleMS == 0 })
	ann.CloseNow()
	bob.CloseNow()
	r.comesToShow("idleness", func(p agentapi.ProcessReport) bool { return p.Connections == 0 && p.IdleMS > 0 })
	r.comesToShow("its memory, and little work", func(p agentapi.ProcessReport) bool {
		return p.MemoryMB > echoMemoryMB && p.MemoryMB < 10*echoMemoryMB && p.CPU < 0.02
	})

	cat := r.echoes(url, trust, "cat")
	r.restart(func() {
		cat.Write(r.Context(), websocket.MessageText, []byte("still here"))
		if _, _, err := cat.Read(r.Context()); err != nil {
			r.Errorf("a connection ended with its agent: %v", err)
		}
	})
	cat.CloseNow()
	chat := must.Get(tls.Dial("tcp", local(got.ExtraPorts[0].Port), trust))
	defer chat.Close()
	fmt.Fprint(chat, "hello")
	chat.CloseWrite()
	r.equal("the answer after a half-close", string(must.Get(io.ReadAll(chat))), "hello from p1")
	r.comesToShow("a first sample", func(p agentapi.ProcessReport) bool { return p.MemoryMB > 0 })
	before := r.later("p1").CPU
	r.echoes(url, trust, "work")
	r.comesToShow("its work", func(p agentapi.ProcessReport) bool { return p.CPU > before+0.02 && p.CPU < 1.5 })

	r.order("p1", agentapi.Order{Do: agentapi.DoStop})
	r.reaches("p1", api.ProcessStopped)
	if !bindable(got.Port) || !bindable(got.ExtraPorts[0].Port) {
		r.Error("a port is still held")
	}
	r.machineShows("no port used", func(m agentapi.Machine) bool { return m.Ports.Used == 0 })
}

func TestPlainProcessIsServedOverTLSAndMeasuredWithItsChildren(t *testing.T) {
	// The shell stays, so all that is used is its child's.
	command := []string{"/bin/sh", "-c", `"$@"; exit`, "sh", must.Get(os.Executable()), echoArgument, "127.0.0.1:{port}", "127.0.0.1:{port.chat}"}
	newRig(t).asOwnUser().playBehindTLS(api.Deployment{Command: command}, func() {})
}

func TestContainerIsServedOverTLSAndPublishedOnLoopbackAlone(t *testing.T) {
	engine := testenv.Engine(t)
	r := newRig(t)
	r.config.Runtime, r.config.Engine, r.config.ProcessURL = api.RuntimeContainer, engine, r.config.URL
	// With a public name, other ports are published on every address.
	r.config.PublicHost = "games.test"
	d := api.Deployment{
		Build: r.ownBuild(), BaseImage: testenv.BaseImage(t, engine), Port: 7777, Command: []string{"./game", echoArgument, ":{port}", ":{port.chat}"},
	}
	r.playBehindTLS(d, func() {
		client := must.Get(docker.New(docker.WithHost(engine)))
		defer client.Close()
		var published []string
		for _, port := range must.Get(client.ContainerList(t.Context(), docker.ContainerListOptions{})).Items[0].Ports {
			published = append(published, port.IP.String())
		}
		r.equal("the published addresses", published, []string{"127.0.0.1", "127.0.0.1"})
	})
	if !strings.Contains(r.logged.get(), "players will refuse the certificate") {
		t.Error("no warning that the certificate is for another name")
	}
}

func TestTLSPortAcceptsNobodyBeforeTheServerHasBound(t *testing.T) {
	r := newRig(t)
	r.useCertificate()
	r.start().orderStart("p1", api.Deployment{Transport: api.TransportTLS, ExtraPorts: []api.NamedPort{{Name: "raw", Transport: api.TransportWS}}})
	p := r.launched("p1")
	secured, raw := p.spec.Ports[0], p.spec.Ports[1]
	if secured.Inside < lowBehind || raw.Inside != raw.Public {
		t.Errorf("the ports are %+v", p.spec.Ports)
	}
	r.later("p1")
	squatter, err := net.Listen("tcp", local(secured.Public))
	if err != nil {
		t.Fatalf("the port is open too soon: %v", err)
	}
	defer squatter.Close()

	status := p.status.get()
	status.Bound = true
	p.status.set(status)
	r.eventually("a complaint", func() bool { return strings.Contains(r.logged.get(), "cannot listen for TLS") })
	r.equal("its status while the port is another's", r.later("p1").Status, api.ProcessStarting)
	squatter.Close()
	r.reaches("p1", api.ProcessRunning)
	must.Get(net.Dial("tcp", local(secured.Public))).Close()
}

func TestTLSPortPassesThroughWithoutACertificate(t *testing.T) {
	r := newRig(t).start()
	port := r.run("p1", api.Deployment{Transport: api.TransportWSS}).spec.Ports[0]
	r.restart(func() { r.useCertificate() })
	r.later("p1")
	if port.Inside != port.Public || port.Behind != 0 || !bindable(port.Public) {
		t.Errorf("the agent stands before %+v", port)
	}
}

func TestAgentRefusesToStartWithoutAUsableCertificate(t *testing.T) {
	r := newRig(t)
	r.useCertificate()
	r.start().run("p1", api.Deployment{Transport: api.TransportWSS})
	r.agent.Stop()
	sound := r.config
	for words, change := range map[string]func(*Config){
		"keep --tls-cert":      func(c *Config) { c.TLSCert, c.TLSKey = "", "" },
		"give both":            func(c *Config) { c.TLSKey = "" },
		"not a PEM":            func(c *Config) { c.TLSKey = c.TLSCert },
		"must lie below 61000": func(c *Config) { c.Ports = "60000-61000" },
	} {
		r.config = sound
		change(&r.config)
		if _, err := r.tryStart(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestPingsAreAnsweredOverTLSAndOnMoreUDPPorts(t *testing.T) {
	r := newRig(t)
	trust := r.useCertificate()
	r.config.PingListen, r.config.PingUDPPorts = "127.0.0.1:0", []int{r.low, r.low + 1, r.low}
	r.start().machineShows("an echo", func(m agentapi.Machine) bool { return m.PingURL == "wss://"+local(m.PingPort)+"/ws" })
	for _, path := range []string{"/ws", "/"} {
		r.echoes("wss://"+local(r.agent.pingPort)+path, trust, "ping")
	}
	for _, port := range []int{r.agent.pingPort, r.low, r.low + 1} {
		conn, reply := must.Get(net.Dial("udp", local(port))), make([]byte, 10)
		conn.SetDeadline(time.Now().Add(time.Minute))
		fmt.Fprint(conn, "ping")
		r.equal("the echo", string(reply[:must.Get(conn.Read(reply))]), "ping")
		conn.Close()
	}
	if r.agent.Stop(); !bindable(r.low + 1) {
		t.Error("a UDP port is still held")
	}
	r.config.PingUDPPorts = []int{65536}
	if _, err := r.tryStart(); err == nil || !strings.Contains(err.Error(), "--ping-udp-ports: 65536") {
		t.Errorf("got %v", err)
	}
}
