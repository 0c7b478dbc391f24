//go:build linux

package hosting

import (
	"encoding/json"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// H3
func TestRoomsOfDeadMachineAreNotOfferedAndEndAsLost(t *testing.T) {
	withAndWithoutSDK(t, func(t *testing.T, flags ...string) {
		s := newStudio(t)
		a := s.startAgent()
		s.deploy(api.DeploymentRequest{Command: game(flags...)})
		rooms := []api.Room{s.open("one"), s.open("two")}
		s.set(api.FleetUpdate{StaleAfterMS: ms(3000)})
		free := func() ([]api.Room, error) { return s.admin.FreeRooms(s.ctx, fleet, api.FreeRoomsQuery{}) }
		await(s, "both rooms on offer", free, func(list []api.Room) bool { return len(list) == 2 })

		a.Kill()
		a.crash("")
		for _, room := range rooms {
			s.awaitRoom(room.Name, "a stale room", func(r api.Room) bool { return r.Heartbeat == api.HeartbeatStale })
		}
		if list, err := free(); err != nil || len(list) > 0 {
			t.Errorf("on offer: %s, %v", show(list), err)
		}
		_, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{"ann"}})
		wantRefusal(t, err, api.ErrNoRoom, "")

		s.set(api.FleetUpdate{RemoveAfterMS: ms(5000)})
		for _, room := range rooms {
			s.awaitEnd(room.Name, "lost")
			s.awaitStop(room.Instance, api.StopLost)
			_, err := s.admin.Connection(s.ctx, fleet, room.Name, 0)
			wantRefusal(t, err, api.ErrRoomDestroyed, a.id)
		}
	})
}

// H4
func TestMachineThatReturnsCountsEachRoomOnce(t *testing.T) {
	withAndWithoutSDK(t, func(t *testing.T, flags ...string) {
		s := newStudio(t)
		a := s.startAgent()
		s.deploy(api.DeploymentRequest{Command: game(flags...), CPU: 0.1})
		var rooms []api.Room
		for i := range 5 {
			rooms = append(rooms, s.open(fmt.Sprint("table-", i)))
		}
		_, ann := s.enter("table-4", "ann")

		a.Freeze()
		signalAll(a.servers(""), syscall.SIGSTOP)
		s.set(api.FleetUpdate{StaleAfterMS: ms(3000), RemoveAfterMS: ms(4000)})
		for _, room := range rooms {
			s.awaitEnd(room.Name, "lost")
		}
		s.set(api.FleetUpdate{StaleAfterMS: ms(never), RemoveAfterMS: ms(never)})
		signalAll(a.servers(""), syscall.SIGCONT)
		a.Thaw()
		for _, room := range rooms {
			s.awaitStatus(room.Name, api.StatusActive)
		}

		for _, room := range []api.Room{rooms[0], rooms[1], rooms[1]} {
			if err := s.admin.DeleteRoom(s.ctx, fleet, room.Name); !errors.Is(err, api.ErrRoomNotFound) {
				must.Do(t, err)
			}
			s.awaitStop(room.Instance, api.StopEmpty)
		}
		m := a.awaitReports()
		f, err := s.admin.Fleet(s.ctx, fleet)
		must.Do(t, err)
		if m.Processes != 3 || m.Ports.Used != 3 || m.CPU.Used != 0.3 || f.Rooms != 3 || f.Processes != 3 || f.Players != 1 {
			t.Errorf("the machine is %s, and the fleet %s", show(m), show(f))
		}
		for _, room := range rooms[2:] {
			s.wantUntouched(room)
		}
		ann.ping()
	})
}

// H7, for plain processes: there is no engine to fail, so the agent runs out of descriptors.
func TestAgentThatCannotSeeItsProcessesStopsNone(t *testing.T) {
	const idle = 2 * time.Second
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), IdleTimeoutMS: ms(idle.Milliseconds())})
	room, ann := s.enter(s.create("table").Name, "ann")
	s.awaitProcess(room.Instance, "the connection", func(p api.Process) bool { return p.Connections == 1 })
	// From here on, only the connection keeps the process.
	must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))

	restore := a.starve()
	defer restore()
	a.Await("cannot be watched")
	time.Sleep(idle)
	restore()

	a.awaitReports()
	ann.ping()
	s.wantUntouched(room)
	ann.say("quit")
	s.awaitStop(room.Instance, api.StopIdle)
}

// starve lets the agent open no more files.
func (a *agent) starve() (restore func()) {
	var limit unix.Rlimit
	must.Do(a.s.t, unix.Prlimit(a.Cmd.Process.Pid, unix.RLIMIT_NOFILE, nil, &limit))
	must.Do(a.s.t, unix.Prlimit(a.Cmd.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Max: limit.Max}, nil))
	return func() { unix.Prlimit(a.Cmd.Process.Pid, unix.RLIMIT_NOFILE, &limit, nil) }
}

func TestStopThatTheAgentCannotPassOnAtFirstIsNotForgotten(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk")})
	room := s.open("table")
	a.awaitReports()

	restore := a.starve()
	defer restore()
	must.Do(t, s.admin.StopProcess(s.ctx, fleet, room.Instance))
	a.Await("cannot ask the process's shim")
	restore()
	s.awaitStop(room.Instance, api.StopOperator)
}

func TestRunningRoomIsRegisteredAgainAfterRedisIsEmptied(t *testing.T) {
	withAndWithoutSDK(t, func(t *testing.T, flags ...string) {
		s := newStudio(t)
		a := s.startAgent()
		s.deploy(api.DeploymentRequest{Command: game(flags...)})
		_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Name: "table", Config: json.RawMessage(`{"map":"dune"}`)})
		must.Do(t, err)
		room, ann := s.enter("table", "ann")
		pid := a.pid(room.Instance)

		store := redis.NewClient(&redis.Options{Addr: s.redis.Addr})
		defer store.Close()
		must.Do(t, store.FlushAll(s.ctx).Err())

		again := s.awaitStatus("table", api.StatusActive)
		if again.Connect != room.Connect || string(again.Config) != string(room.Config) || a.pid(room.Instance) != pid {
			t.Errorf("the room was %s\nand is %s", show(room), show(again))
		}
		s.wantUntouched(room)
		a.awaitCount(1)
		if len(flags) == 0 {
			s.awaitConnected("table", "ann")
		}
		s.enter("table", "bob")
		ann.await("joined")
	})
}
