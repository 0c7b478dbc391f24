package dashboard

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

var buildGame = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", scratch, "../../cmd/examplegame").CombinedOutput()
})

// startAgent adds a machine in the region "local". Its processes end with the test.
func (s *studio) startAgent() {
	s.t.Helper()
	if runtime.GOOS != "linux" {
		s.t.Skip("an agent hosts on Linux alone")
	}
	a, err := agent.Start(s.ctx, agent.Config{
		URL: s.url, Key: s.key(api.RoleAgent).Key, Ports: s.claimPorts(), DataDir: s.t.TempDir(), PingListen: "off", Log: zerolog.Nop(),
		RunAs: strconv.Itoa(os.Geteuid()), // no other user can reach the game
	})
	must.Do(s.t, err)
	s.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(s.ctx, patience)
		defer cancel()
		a.StopAll(ctx)
		a.Stop()
	})
}

// claimPorts returns a range below those of the other packages' tests. Holding the port before it keeps other tests out.
func (s *studio) claimPorts() string {
	for first := 7000; first < 8000; first += 20 {
		if claim, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first)); err == nil {
			s.t.Cleanup(func() { claim.Close() })
			return fmt.Sprintf("%d-%d", first+1, first+19)
		}
	}
	s.t.Fatal("no range of ports is free")
	return ""
}

// deployGame has a fleet run the example game. With the flag --no-sdk, its server takes no commands.
func (s *studio) deployGame(fleet string, flags ...string) api.Deployment {
	s.t.Helper()
	if output, err := buildGame(); err != nil {
		s.t.Fatalf("go build: %v\n%s", err, output)
	}
	s.set(fleet, api.FleetUpdate{BeatIntervalMS: ms(200), EmptyTimeoutMS: ms(never)})
	deployment, err := s.admin.Deploy(s.ctx, fleet, api.DeploymentRequest{
		Command:  append([]string{filepath.Join(scratch, "examplegame"), "--bind", "127.0.0.1"}, flags...),
		Capacity: new(8), StopGraceMS: ms(1000), StartTimeoutMS: ms(time.Minute.Milliseconds()),
	})
	must.Do(s.t, err)
	return deployment
}

// hostRoom returns a new room once it is active. It needs startAgent and deployGame.
func (s *studio) hostRoom(fleet, name string) (room api.Room) {
	s.t.Helper()
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Name: name, Region: agent.DefaultRegion})
	must.Do(s.t, err)
	testenv.Eventually(s.t, name+" to be active", func() bool {
		room, err = s.admin.Room(s.ctx, fleet, name)
		must.Do(s.t, err)
		return room.Status == api.StatusActive
	})
	return room
}

// play has a player enter a room of the example game.
func (s *studio) play(room api.Room, player string) {
	s.t.Helper()
	conn := must.Get(net.Dial("tcp", net.JoinHostPort(room.Connect.Host, strconv.Itoa(room.Connect.Port))))
	s.t.Cleanup(func() { conn.Close() })
	must.Get(fmt.Fprintln(conn, "join", s.reserve(room.Fleet, room.Name, player).Tickets[0].Ticket, room.Name))
}
