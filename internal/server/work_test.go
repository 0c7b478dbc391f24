package server

import (
	"crypto/tls"
	"errors"
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does a front end see that a caller has gone")
	}
}

func TestRequestStopsWhenItsCallerHasGone(t *testing.T) {
	t.Parallel()
	needsLinux(t)
	f := startFront(t, Config{})
	plenty := api.Usage{Free: 1000}
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(201)
	f.do("POST /v1/machines/"+agentapi.MachineID("slow", "token")+"/report", store.JSON(agentapi.Report{Processes: []agentapi.ProcessReport{}, Machine: agentapi.Machine{
		Region: "eu", Runtime: api.RuntimeProcess, Host: "127.0.0.1", Fleets: []string{}, Ports: plenty, CPU: plenty, MemoryMB: plenty,
	}}), agentapi.TokenHeader, "token").is(200)
	f.do("POST "+fleet+"/rooms", `{"name":"m","region":"eu"}`).is(201)

	caller := f.dial(headOf("GET "+fleet+"/rooms/m/connection?wait_ms=60000", 0))
	f.await("waits", f.OpenWaits, 1)
	// A front end takes this for a close, and the test can still read why the work stopped.
	must.Do(t, caller.Conn.(*net.TCPConn).CloseWrite())
	caller.reply().is(503, "closed the connection")
}

func TestRequestEndsAtItsDeadline(t *testing.T) {
	t.Parallel()
	client := redis.NewClient(&redis.Options{Addr: testenv.Standalone(t).Addr})
	defer client.Close()
	f := startFront(t, Config{RedisURL: "redis://" + client.Options().Addr, Limits: Limits{workTime: 200 * time.Millisecond}})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	must.Do(t, client.ClientPause(t.Context(), 2*time.Second).Err())
	f.do("POST "+fleet+"/reservations", `{"players":["ada"]}`).asksToRetry(503, "taken too long")
	testenv.Eventually(t, "the same connection to serve again", func() bool { return f.do("POST "+fleet+"/heartbeat", oneRoom).status == 200 })
}

func TestHandshakesTakeTurnsAndALongWaitIsReported(t *testing.T) {
	t.Parallel()
	needsLinux(t)
	config, longWaits := new(tls.Config), make(chan struct{}, 10)
	takeTurns(config, func() { longWaits <- struct{}{} })
	l := &listener{Listener: must.Get(net.Listen("tcp", "127.0.0.1:0")), most: 1000}
	defer l.Close()
	hello := func() (client, server net.Conn, turn chan error) {
		client, turn = must.Get(net.Dial("tcp", l.Addr().String())), make(chan error, 1)
		server = must.Get(l.Accept())
		t.Cleanup(func() { client.Close(); server.Close() })
		go func() {
			_, err := config.GetConfigForClient(&tls.ClientHelloInfo{Conn: server})
			turn <- err
		}()
		return client, server, turn
	}
	var busy net.Conn
	for range runtime.GOMAXPROCS(0) {
		_, server, turn := hello()
		must.Do(t, <-turn)
		busy = server
	}
	leaver, _, left := hello()
	_, next, turn := hello()
	leaver.Close()
	if time.Sleep(2 * longWait); len(left)+len(turn)+len(longWaits) > 0 {
		t.Fatal("a handshake went ahead with every turn taken")
	}
	must.Get(busy.Write([]byte("its answer")))
	must.Do(t, <-turn)
	next.Close()
	if err := <-left; !errors.Is(err, httpio.ErrCallerLeft) {
		t.Fatalf("the handshake of a client that has left got %v", err)
	}
	<-longWaits
}
