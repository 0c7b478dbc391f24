package server

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// wire is a connection on which a test writes HTTP by hand.
type wire struct {
	net.Conn
	t       *testing.T
	replies *bufio.Reader
}

func (f *front) dial(text string) wire {
	f.t.Helper()
	c, err := net.Dial("tcp", f.listener.Addr().String())
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { c.Close() })
	c.SetDeadline(time.Now().Add(time.Minute))
	return wire{c, f.t, bufio.NewReader(c)}.send(text)
}

func (w wire) send(text string) wire {
	w.t.Helper()
	if _, err := io.WriteString(w, text); err != nil {
		w.t.Fatal(err)
	}
	return w
}

func (w wire) reply() answer {
	w.t.Helper()
	response, err := http.ReadResponse(w.replies, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return answer{t: w.t, what: "by hand", status: response.StatusCode, header: response.Header, body: body}
}

func headOf(line string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", line, adminKey, length)
}

func (a answer) asksToRetry(status int, texts ...string) {
	a.t.Helper()
	if a.is(status, texts...).header.Get("Retry-After") == "" {
		a.t.Fatalf("%s: no Retry-After", a.what)
	}
}

func (f *front) await(what string, count func() int, want int) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprint(want, " ", what), func() bool { return count() == want })
}

func TestConnectionOverTheLimitIsRefusedButForHealthChecks(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{Connections: 2, requestTime: time.Minute}})
	first, second := f.dial(headOf("GET /v1/envs", 0)), f.dial(headOf("GET /v1/envs", 0))
	first.reply().is(200)
	second.reply().is(200)
	f.do("GET /v1/envs", "").asksToRetry(503, "too many connections")
	f.do("POST "+fleet+"/heartbeat", oneRoom+strings.Repeat(" ", 1<<20)).asksToRetry(503, "too many connections")
	f.as("", "GET /healthz", "").is(200)
	f.as("", "GET /readyz", "").is(200)
	if open, refused := f.OpenConnections(), f.RefusedConnections(); open != 2 || refused != 4 {
		t.Fatalf("%d are open, and %d were refused", open, refused)
	}
	second.send(headOf("GET /v1/envs", 0)).reply().is(200)
	first.Close()
	f.await("connections", f.OpenConnections, 1)
	f.do("GET /v1/envs", "").is(200)
}

func TestConnectionsThatWaitForTheirRefusalAreBoundedToo(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{Connections: 1, spare: 1, requestTime: time.Minute}})
	f.dial("")
	f.dial("")
	f.dial("").reply().asksToRetry(503, "too many connections")
	if leaving := f.listener.leaving.Load(); leaving != 1 {
		t.Fatalf("%d connections wait for their refusal", leaving)
	}
}

// outOfFiles fails its first Accept.
type outOfFiles struct{ net.Listener }

func (l *outOfFiles) Accept() (net.Conn, error) {
	if l.Listener == nil {
		return nil, net.ErrClosed
	}
	l.Listener = nil
	return nil, &net.OpError{Op: "accept", Err: os.NewSyscallError("accept", syscall.EMFILE)}
}

func TestListenerOutlastsAShortageOfFiles(t *testing.T) {
	l := &listener{Listener: &outOfFiles{new(net.TCPListener)}}
	if _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("got %v", err)
	}
}

func TestDefaultConnectionsFitTheOpenFileLimit(t *testing.T) {
	for files, want := range map[int]int{256: 160, 1024: 640, 1 << 20: usualConnections} {
		if got := (Limits{}).withDefaults(files, zerolog.Nop()); got.Connections != want || got.Streams+got.waits() >= want {
			t.Errorf("for %d files: %+v", files, got)
		}
	}
	log := new(logBuffer)
	if (Limits{Connections: 2000}).withDefaults(1024, zerolog.New(log)); !strings.Contains(log.String(), "ulimit") {
		t.Errorf("no warning in %q", log)
	}
	if _, err := Start(t.Context(), Config{Limits: Limits{Streams: -1}}); err == nil || !strings.Contains(err.Error(), "--max-streams") {
		t.Errorf("got %v", err)
	}
}

func TestSlowRequestIsCutWhileIdleConnectionsStreamsAndUploadsLast(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{requestTime: 2 * time.Second}})
	f.keepRoomsFresh()
	idle, stalls := f.dial(headOf("GET /healthz", 0)), f.dial(headOf("GET /healthz", 0))
	idle.reply().is(200)
	stalls.reply().is(200)
	events := f.stream(adminKey, "", "")
	upload := f.dial(headOf("POST "+fleet+"/builds", 2) + "x")

	beat := "POST " + fleet + "/heartbeat"
	for _, slow := range []wire{f.dial(""), f.dial("GET /hea"), f.dial(headOf(beat, 9) + "{"), f.dial(headOf(beat, limits.Body)), stalls.send("GET /hea")} {
		slow.reply().is(408, "too slowly")
	}
	f.await("bytes", f.BodyBytes, 0)

	idle.send(headOf("GET /healthz", 0)).reply().is(200)
	if a := upload.send("x").reply(); !a.has("archive") && !a.has("tar") {
		t.Fatalf("the upload was not read to its end: %d %s", a.status, a.body)
	}
	f.makeRooms("m", 1)
	events.take(1)
}

func TestStalledHandshakeIsCut(t *testing.T) {
	t.Parallel()
	pair := testenv.SelfSigned(t)
	f := startFront(t, Config{TLSCert: pair.CertFile, TLSKey: pair.KeyFile, Limits: Limits{requestTime: 100 * time.Millisecond}})
	if _, err := io.ReadAll(f.dial("\x16\x03\x01")); err != nil {
		t.Fatal(err)
	}
}

func TestLargeBodiesShareBoundedMemory(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{bodyBytes: 4 * limits.Body, requestTime: time.Minute}})
	beat, large := "POST "+fleet+"/heartbeat", oneRoom+strings.Repeat(" ", limits.Body-len(oneRoom))
	inChunks := func(body string) answer {
		head := strings.Replace(headOf(beat, 0), "Content-Length: 0", "Transfer-Encoding: chunked", 1)
		return f.dial(fmt.Sprintf("%s%x\r\n%s\r\n0\r\n\r\n", head, len(body), body)).reply()
	}
	finishes, leaves := f.dial(headOf(beat, limits.Body)), f.dial(headOf(beat, limits.Body))
	f.await("bytes", f.BodyBytes, 2*limits.Body)

	f.dial(headOf(beat, limits.Body)).reply().asksToRetry(503, "large requests")
	inChunks(large[:100_000]).asksToRetry(503, "large requests")
	f.dial(headOf(beat, limits.Body+1)).reply().is(413)
	f.do(beat, oneRoom).is(200)
	inChunks(oneRoom).is(200)
	f.do("POST "+env+"/fleets/calm/heartbeat", large).is(200)

	finishes.send(large).reply().is(200)
	leaves.Close()
	f.await("bytes", f.BodyBytes, 0)
	inChunks(large).is(200)
	f.await("bytes", f.BodyBytes, 0)
}

func TestBodyOfAConnectionThatBreaksUnseenIsNotCountedForEver(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{requestTime: time.Second}})
	w := f.dial(strings.Replace(headOf("POST "+fleet+"/heartbeat", 0), "Content-Length: 0", "Transfer-Encoding: chunked", 1))
	f.await("bytes", f.BodyBytes, limits.Body)
	w.Close()
	f.await("bytes", f.BodyBytes, 0)
}

func TestStreamOverTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{Streams: 1}})
	f.keepRoomsFresh()
	f.stream(adminKey, "", "")
	f.do("GET "+fleet+"/events", "", "Accept", "text/event-stream").asksToRetry(503, "streams")
	if f.OpenStreams() != 1 {
		t.Fatalf("%d streams are open", f.OpenStreams())
	}
}

func TestLongWaitsAreBoundedAndOneFleetCannotTakeThemAll(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{Connections: 12, requestTime: time.Minute}})
	plenty := api.Usage{Free: 1000}
	report := func(name, region string) (path string) {
		path = "POST /v1/machines/" + agentapi.MachineID(name, "token")
		f.do(path+"/report", store.JSON(agentapi.Report{Processes: []agentapi.ProcessReport{}, Machine: agentapi.Machine{
			Region: region, Runtime: api.RuntimeProcess, Host: "127.0.0.1", Fleets: []string{}, Ports: plenty, CPU: plenty, MemoryMB: plenty,
		}}), agentapi.TokenHeader, "token").is(200)
		return path
	}
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(201)
	report("busy", "eu")
	f.do("POST "+fleet+"/rooms", `{"name":"m","region":"eu"}`).is(201)

	wait := "GET " + fleet + "/rooms/m/connection?wait_ms=60000"
	for range 3 {
		f.dial(headOf(wait, 0))
	}
	f.await("waits", f.OpenWaits, 3)
	f.do(wait, "").asksToRetry(503, "too many requests wait")
	f.do("GET "+fleet+"/rooms/m/connection", "").is(200, "starting")

	poll, body := report("idle", "us")+"/poll", store.JSON(agentapi.Poll{WaitMS: agentapi.LongestPollMS})
	for range 2 {
		f.dial(strings.Replace(headOf(poll, len(body)), "Host:", agentapi.TokenHeader+": token\r\nHost:", 1) + body)
	}
	f.await("waits", f.OpenWaits, 5)
	f.do(poll, body, agentapi.TokenHeader, "token").asksToRetry(503, "too many requests wait")
	f.do(report("busy", "eu")+"/poll", body, agentapi.TokenHeader, "token").is(200, `"do"`)
}

func TestKeyOverItsRateIsRefusedInBothAPIs(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{Limits: Limits{KeyRate: 2}, Hathora: hathora.Config{Env: "dev"}})
	other := f.newKey(api.KeyRequest{Name: "other", Role: api.RoleViewer})
	for line, text := range map[string]string{"GET /v1/envs": "rate_limited", "GET /apps/v2/apps": "with this key"} {
		var a answer
		testenv.Eventually(t, "a refusal", func() bool { a = f.do(line, ""); return a.status != 200 })
		a.asksToRetry(429, text)
	}
	f.as(other.Key, "GET /v1/envs", "").is(200)
	f.do("GET /healthz", "").is(200)
	testenv.Eventually(t, "the key to work again", func() bool { return f.do("GET /v1/envs", "").status == 200 })
}

func TestRenewedCertificateIsServedWithoutARestart(t *testing.T) {
	t.Parallel()
	old, renewed := testenv.SelfSigned(t), testenv.SelfSigned(t)
	f := startFront(t, Config{TLSCert: old.CertFile, TLSKey: old.KeyFile})
	f.client.Transport = &http.Transport{TLSClientConfig: old.Client()}
	f.do("GET /v1/envs", "").is(200)
	if err := errors.Join(os.Rename(renewed.CertFile, old.CertFile), os.Rename(renewed.KeyFile, old.KeyFile)); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the new certificate", func() bool {
		c, err := tls.Dial("tcp", f.listener.Addr().String(), renewed.Client())
		return err == nil && c.Close() == nil
	})
	// This client trusts only the old certificate, so it is still on its first connection.
	f.do("GET /v1/envs", "").is(200)
}

func TestPprofIsOnlyOnItsOwnListener(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{PprofListen: "127.0.0.1:0"})
	f.do("GET /debug/pprof/heap", "").is(404)
	profiles := *f
	profiles.Server = &Server{URL: regexp.MustCompile(`(http://[^"]*)/debug/pprof/`).FindStringSubmatch(f.log.String())[1]}
	profiles.as("", "GET /debug/pprof/goroutine?debug=1", "").is(200, "goroutine profile")
	profiles.as("", "GET /debug/pprof/cmdline", "").is(404)
	profiles.do("GET /ui/", "").is(404)
	if strings.Contains(f.log.String(), "loopback") || strings.Contains(startFront(t, Config{}).log.String(), "pprof") {
		t.Fatal("there is a warning for loopback, or pprof is on by default")
	}
}

func TestPprofBeyondLoopbackIsWarnedOf(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1": false, "::1": false, "0.0.0.0": true, "192.0.2.1": true} {
		log := new(logBuffer)
		if announcePprof(zerolog.New(log), &net.TCPAddr{IP: net.ParseIP(address)}); strings.Contains(log.String(), "not a loopback") != want {
			t.Errorf("%s: %s", address, log)
		}
	}
}
