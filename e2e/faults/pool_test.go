//go:build linux

package faults

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// hostedFleet runs the example game.
	hostedFleet = "guess"
	region      = "local"
)

// agent is `usher agent` with its data folder.
type agent struct{ dir string }

// startAgent returns once usher knows the machine. The agent and its games call the address.
func (s *studio) startAgent(address string) agent {
	s.t.Helper()
	dir, err := os.MkdirTemp(s.dir, "agent")
	must.Do(s.t, err)
	a := agent{dir}
	program := s.Start([]string{"USHER_KEY=" + agentKey, "PATH=" + os.Getenv("PATH")}, binary("usher"),
		"agent", "--url", "http://"+address, "--data-dir", dir, "--ports", harness.ClaimPorts(s.t), "--ping-listen", "127.0.0.1:0")
	s.t.Cleanup(func() {
		// Games outlive their agent, as they must. Each one's shim ends after it.
		program.Kill()
		testenv.Eventually(s.t, "the end of the games and their shims", func() bool {
			for _, game := range a.games("") {
				game.Signal(syscall.SIGKILL)
			}
			shims := a.shims()
			for _, shim := range shims {
				shim.Signal(syscall.SIGKILL)
			}
			return len(shims)+len(a.games("")) == 0
		})
	})
	id := program.Await(`"machine":"([^"]+)".*the agent is running`)
	testenv.Eventually(s.t, "the machine to be heard", func() bool {
		machines, _ := s.admin.Machines(s.ctx)
		return slices.ContainsFunc(machines, func(m api.Machine) bool { return m.ID == id })
	})
	return a
}

func running(wanted func(pid int) bool) []proctree.Process {
	all, _ := proctree.All()
	return slices.DeleteFunc(all, func(p proctree.Process) bool { return p.Ended || !wanted(p.PID) })
}

// games asks the kernel for the agent's game servers that were started for a room, or with "" for any.
func (a agent) games(room string) []proctree.Process {
	return running(func(pid int) bool {
		env, _ := os.ReadFile(proctree.Path(pid, "environ"))
		return bytes.Contains(env, []byte("USHER_ROOMS_FILE="+a.dir+"/")) && (room == "" || bytes.Contains(env, []byte("USHER_ROOM="+room+"\x00")))
	})
}

// shims are known by their name, and the files that they hold in the agent's folder.
func (a agent) shims() []proctree.Process {
	return running(func(pid int) bool {
		if command, _ := os.ReadFile(proctree.Path(pid, "cmdline")); !bytes.HasPrefix(command, []byte(shim.Name+"\x00")) {
			return false
		}
		files, _ := proctree.Names(proctree.Path(pid, "fd"))
		return slices.ContainsFunc(files, func(fd string) bool {
			path, _ := os.Readlink(proctree.Path(pid, "fd/"+fd))
			return strings.HasPrefix(path, a.dir+"/")
		})
	})
}

func (s *studio) deployGame(onCrash api.CrashPolicy) {
	s.t.Helper()
	_, err := s.admin.Deploy(s.ctx, hostedFleet, api.DeploymentRequest{
		Command: []string{binary("examplegame"), "--bind", "127.0.0.1"}, OnCrash: onCrash,
	})
	must.Do(s.t, err)
}

func (s *studio) awaitRoom(name, what string, wanted func(api.Room) bool) (room api.Room) {
	s.t.Helper()
	testenv.Eventually(s.t, "room "+name+" to be "+what, func() bool {
		a := s.send(1, onRoom("GET", hostedFleet, name, ""))
		room = decode[api.Room](a)
		return a.ok() && wanted(room)
	})
	return room
}

// match is a hosted room with a player inside.
type match struct {
	s     *studio
	room  api.Room
	conn  net.Conn
	lines *bufio.Scanner
}

func (s *studio) startMatch(name string) *match {
	s.t.Helper()
	_, err := s.admin.CreateRoom(s.ctx, hostedFleet, api.RoomRequest{Region: region, Name: name})
	must.Do(s.t, err)
	return s.join(name, "first-in-"+name)
}

func (s *studio) join(name, player string) *match {
	s.t.Helper()
	m := &match{s: s, room: s.awaitRoom(name, "active", func(r api.Room) bool {
		return r.Status == api.StatusActive && r.TakesCommands && r.Heartbeat == api.HeartbeatFresh
	})}
	seats, err := s.admin.Reserve(s.ctx, hostedFleet, api.ReservationRequest{Room: name, Players: []string{player}})
	must.Do(s.t, err)
	m.conn, err = net.Dial("tcp", net.JoinHostPort(m.room.Connect.Host, strconv.Itoa(m.room.Connect.Port)))
	must.Do(s.t, err)
	s.t.Cleanup(func() { m.conn.Close() })
	m.lines = bufio.NewScanner(m.conn)
	m.ask("join "+seats.Tickets[0].Ticket+" "+name, "welcome")
	return m
}

func (m *match) ask(words, reply string) {
	m.s.t.Helper()
	m.conn.SetDeadline(time.Now().Add(patience))
	fmt.Fprintln(m.conn, words)
	var heard []string
	for m.lines.Scan() {
		if heard = append(heard, m.lines.Text()); strings.HasPrefix(m.lines.Text(), reply) {
			return
		}
	}
	m.s.t.Fatalf("room %s did not say %s, but %q: %v", m.room.Name, reply, heard, m.lines.Err())
}

// goesOn fails unless the game still talks to its player, which takes nothing of usher.
func (m *match) goesOn() {
	m.s.t.Helper()
	m.ask("ping", "pong")
}

// isKnown waits until usher shows the room as it was, with its player, and fails if its process is another.
func (m *match) isKnown() {
	m.s.t.Helper()
	now := m.s.awaitRoom(m.room.Name, "active and fresh, with its player", func(r api.Room) bool {
		return r.Status == api.StatusActive && r.Heartbeat == api.HeartbeatFresh &&
			slices.ContainsFunc(r.Roster, func(e api.RosterEntry) bool { return e.Seat == api.SeatConnected })
	})
	process, err := m.s.admin.Process(m.s.ctx, hostedFleet, m.room.Instance)
	if err != nil || process.Status != api.ProcessRunning || now.Instance != m.room.Instance || now.Connect != m.room.Connect {
		m.s.t.Fatalf("the room was %s\nand is %s\nin %s (%v)", show(m.room), show(now), show(process), err)
	}
	m.goesOn()
}
