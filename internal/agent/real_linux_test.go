package agent

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const gameArgument = "be-a-game"

func TestMain(m *testing.M) {
	plain.ShimMain()
	if len(os.Args) == 3 && os.Args[1] == gameArgument {
		beAGame(os.Args[2])
	}
	if len(os.Args) > 2 && os.Args[1] == echoArgument {
		beAnEcho(os.Args[2:])
	}
	m.Run()
}

// beAGame gives each player its rooms file, and leaves the connection open.
func beAGame(address string) {
	listener := must.Get(net.Listen("tcp", address))
	fmt.Println("playing", os.Getenv("USHER_ROOM"))
	for {
		conn := must.Get(listener.Accept())
		conn.Write(must.Get(os.ReadFile(os.Getenv("USHER_ROOMS_FILE"))))
		go func() {
			defer conn.Close()
			io.Copy(io.Discard, conn)
		}()
	}
}

// playThrough takes a real game server from its start, over a restart of the agent, to its stop.
func (r *rig) playThrough(d api.Deployment) {
	r.makeRuntime = newRuntime
	r.start()
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		r.agent.StopAll(ctx)
	}()
	d.StopGraceMS = 10_000
	r.orderStart("p1", d, room("first", "1"))
	got := r.reported("p1", "past its start", func(p agentapi.ProcessReport) bool { return p.Status != api.ProcessStarting })
	r.equal(fmt.Sprintf("status of %+v", got), got.Status, api.ProcessRunning)

	r.restart(func() {})
	r.order("p1", about(agentapi.DoOpen, room("second", "1")))
	conn := must.Get(net.Dial("tcp", fmt.Sprint("127.0.0.1:", got.Port)))
	defer conn.Close()
	greeting := make([]byte, 1000)
	if n := must.Get(conn.Read(greeting)); !strings.Contains(string(greeting[:n]), `"second"`) {
		r.Errorf("the game read %s", greeting[:n])
	}
	r.reported("p1", "with a player", func(p agentapi.ProcessReport) bool { return p.Connections == 1 })

	r.order("p1", agentapi.Order{Do: agentapi.DoStop})
	if got = r.reaches("p1", api.ProcessStopped); got.ExitCode == nil || !strings.HasSuffix(got.LogTail, "playing first\n") {
		r.Errorf("the end: %+v", got)
	}
	r.machineShows("no port used", func(m agentapi.Machine) bool { return m.Ports.Used == 0 })
}

// asOwnUser is for a game that is this program, which no other user can reach.
func (r *rig) asOwnUser() *rig {
	r.config.RunAs = strconv.Itoa(os.Geteuid())
	return r
}

func TestPlainProcessPlaysThroughARestart(t *testing.T) {
	r := newRig(t).asOwnUser()
	r.playThrough(api.Deployment{Command: []string{must.Get(os.Executable()), gameArgument, "127.0.0.1:{port}"}})
}

// ownBuild serves this program as a build.
func (r *rig) ownBuild() string {
	id, packed := pack(must.Get(os.ReadFile(must.Get(os.Executable()))))
	r.usher.builds.set(func(w http.ResponseWriter, _ *http.Request) { w.Write(packed.Bytes()) })
	return id
}

func TestProcessOfAnotherUserPlaysThroughARestart(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a process as another user")
	}
	r := newRig(t)
	r.config.RunAs = "nobody"
	os.Chmod(filepath.Join(r.config.DataDir, ".."), passable)
	os.Chmod(filepath.Join(r.config.DataDir, "..", ".."), passable)
	r.playThrough(api.Deployment{Build: r.ownBuild(), Command: []string{"game", gameArgument, "127.0.0.1:{port}"}})
}

func TestContainerPlaysThroughARestart(t *testing.T) {
	engine := testenv.Engine(t)
	r := newRig(t)
	r.config.Runtime, r.config.Engine, r.config.ProcessURL = api.RuntimeContainer, engine, r.config.URL
	r.playThrough(api.Deployment{
		Build: r.ownBuild(), BaseImage: testenv.BaseImage(t, engine), Port: 7777, Command: []string{"./game", gameArgument, ":{port}"},
	})
}
