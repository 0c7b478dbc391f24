//go:build linux

package hosting

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	docker "github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestContainerRemovedWhileTheAgentIsDownIsLostAndTheOtherPlaysOn(t *testing.T) {
	s := newStudio(t)
	e := s.useEngine()
	a := e.startAgent(e.host)
	s.deployGame()
	removed, kept := s.open("removed"), s.open("kept")
	ann := s.join(kept, s.ticket("kept", "ann"))
	before := e.containerOf(kept.Instance)

	a.Kill()
	_, err := e.ContainerRemove(s.ctx, e.containerOf(removed.Instance).ID, docker.ContainerRemoveOptions{Force: true})
	must.Do(t, err)
	a.restart()

	s.awaitStop(removed.Instance, api.StopLost)
	if room := s.room("removed"); room.Status != api.StatusDestroyed || room.EndReason != "lost" {
		t.Errorf("the removed container's room is %s", show(room))
	}
	a.awaitMachine("its port to be free", func(m api.Machine) bool { return m.Processes == 1 && m.Ports.Used == 1 })
	if after := e.containerOf(kept.Instance); after.State.Pid != before.State.Pid {
		t.Errorf("the survivor had PID %d, and has %d", before.State.Pid, after.State.Pid)
	}
	ann.ping()
	// A ticket is redeemed through the new agent, at the address that the old one gave.
	s.join(kept, s.ticket("kept", "bob"))
}

func TestPublishedPortIsNotActiveBeforeTheServerBindsIt(t *testing.T) {
	s := newStudio(t)
	e := s.useEngine()
	e.startAgent(e.host)
	s.deployGame("--port", "7777", "--", "--no-sdk", "--delay", "5s")

	room := s.open("slow")
	s.join(room, "ann")
	made, err := time.Parse(time.RFC3339Nano, e.containerOf(room.Instance).Created)
	must.Do(t, err)
	if after := s.process(room.Instance).StartedAt.Sub(made); after < 5*time.Second {
		t.Errorf("it counted as started %s after its container was made", after)
	}
}

func TestContainerThatNeverBindsIsStoppedAtTheDeadline(t *testing.T) {
	s := newStudio(t)
	e := s.useEngine()
	e.startAgent(e.host)
	s.deployGame("--start-timeout", "3s", "--", "--no-sdk", "--delay", "1h")

	p := s.awaitStop(s.create("never").Instance, api.StopStartTimeout)
	if p.Port == 0 || p.StartedAt != nil || p.StoppedAt.Sub(p.CreatedAt.Time) < 3*time.Second {
		t.Errorf("the process is %s", show(p))
	}
	if room := s.room("never"); room.EndReason != "start_timeout" || !strings.Contains(room.Error, "did not bind its tcp port") {
		t.Errorf("the room is %s", show(room))
	}
	if slices.ContainsFunc(s.events(), func(e api.Event) bool { return e.Type == api.EventRoomReady }) {
		t.Error("the room was active")
	}
}

func TestSDKInOneContainerServesSeveralRoomsOfALoopbackUsher(t *testing.T) {
	s := newStudio(t)
	e := s.useEngine()
	e.startAgent(e.host)
	s.deployGame("--rooms-per-process", "3")

	first := s.open("first")
	ann := s.join(first, s.ticket("first", "ann"))
	s.cli("rooms", "create", fleet+"/second", "--region", region, "--config", `{"map":"dust"}`)
	second := s.connect("second")
	bob := s.join(second, s.ticket("second", "bob"))
	if second.Instance != first.Instance || second.Hosting != api.HostingManaged {
		t.Fatalf("the rooms are %s and %s", show(first), show(second))
	}
	s.awaitLog(first.Instance, `room "second" opened with config "{\"map\":\"dust\"}"`)
	s.awaitRoom("second", "bob to be reported", func(r api.Room) bool { return r.Players == 1 && r.Held == 0 })

	must.Do(t, s.admin.SuspendRoom(s.ctx, fleet, "second"))
	bob.await("bye suspended")
	ann.win()
	if event := s.awaitRemoval("first"); !strings.Contains(string(event.Result), `"winner":"ann"`) {
		t.Errorf("the match ended with %s", show(event))
	}
	if woken := s.connect("second"); woken.Instance != first.Instance {
		t.Errorf("the room woke in %s, though %s has space", woken.Instance, first.Instance)
	}
	s.join(second, s.ticket("second", "bob"))
}

func TestFailedImageBuildNamesItsCause(t *testing.T) {
	s := newStudio(t)
	e := s.useEngine()
	e.startAgent(e.host)
	source := t.TempDir()
	must.Do(t, os.WriteFile(filepath.Join(source, "Dockerfile"), []byte("FROM scratch\nCOPY forgotten.pak /\n"), 0o600))
	s.cli("deploy", "--fleet", fleet, "--activate", "now", source)
	namesCause := func(text string) bool {
		return strings.Contains(text, "the image build failed") && strings.Contains(text, "forgotten.pak")
	}

	if said, code := s.startCLI("rooms", "create", fleet+"/broken", "--region", region).Wait(); code != 1 || !namesCause(said) {
		t.Errorf("the caller got exit code %d and %s", code, said)
	}
	p := s.awaitStop(s.room("broken").Instance, api.StopStartFailed)
	if !namesCause(p.Error) || !strings.Contains(p.LogTail, "COPY forgotten.pak") {
		t.Errorf("the record is %s", show(p))
	}
}
