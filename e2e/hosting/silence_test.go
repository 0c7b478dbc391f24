//go:build linux

package hosting

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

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
		s.set(api.FleetUpdate{StaleAfterMS: ms(3000), RemoveAfterMS: ms(4000), LostAfterMS: ms(4000)})
		for _, room := range rooms {
			s.awaitEnd(room.Name, "lost")
			_, err := s.admin.Connection(s.ctx, fleet, room.Name, 0)
			wantRefusal(t, err, api.ErrRoomDestroyed, a.id)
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

// A plain process has no engine to fail, so the agent runs out of descriptors.
func TestAgentThatCannotSeeItsProcessesStopsNone(t *testing.T) {
	const idle = 2 * time.Second
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), IdleTimeoutMS: ms(idle.Milliseconds())})
	room, ticket := s.createTable()
	ann := s.join(room, ticket)
	s.awaitProcess(room.Instance, "the connection", func(p api.Process) bool { return p.Connections == 1 })
	// From here on, only the connection keeps the process.
	must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))

	restore := a.starve()
	defer restore()
	a.Await("cannot be watched")
	time.Sleep(idle) // the fault outlasts the idle timeout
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
