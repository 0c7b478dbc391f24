package rooms

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func (f *farm) configure(name, config string) error {
	return f.host.UpdateRoom(ctx, hostedArena, name, api.RoomUpdate{Config: json.RawMessage(config)})
}

// configInFile returns a room's config as its process's rooms file has it.
func (a *simAgent) configInFile(name string) string {
	rooms := a.processes[a.f.room(name).Instance].start.Rooms
	return string(rooms[slices.IndexFunc(rooms, func(r api.HostedRoom) bool { return r.Name == name })].Config)
}

// audited returns the targets of an action in the audit log.
func (f *farm) audited(action string) (targets []string) {
	page, err := f.Audit(ctx, arena.Env, api.AuditQuery{})
	f.must(err)
	for _, entry := range page.Entries {
		if entry.Action == action {
			targets = append(targets, entry.Target)
		}
	}
	return targets
}

func TestNewConfigReachesTheRoomsFileAndTheNextAdmission(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		room := f.openRoom("m")
		f.serve(room, api.Report{})
		ticket := f.reserve(inRoom("m", "p")).Tickets[0].Ticket
		f.must(f.configure("m", `{"map":"dust"}`))
		admission, err := f.Admit(ctx, arena, "m", ticket)
		f.must(err)
		a.poll()
		f.equal("configs", []string{string(f.room("m").Config), string(admission.Config), a.configInFile("m")}, slices.Repeat([]string{`{"map":"dust"}`}, 3))
		f.equal("the room", []any{f.room("m").Status, f.room("m").Session}, []any{api.StatusActive, room.Session})
		f.equal("audited", f.audited("room.update"), []string{"arena/m"})

		f.must(f.configure("m", "null"))
		a.poll()
		f.equal("with none", string(f.room("m").Config)+a.configInFile("m"), "")
	})
}

func TestConfigChangedWhileAnOpenIsOnItsWayIsSentAgain(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(2)})
		f.openRoom("first")
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m", Config: []byte(`1`)}))
		exchange := func(done ...string) []agentapi.Order {
			reply, err := f.host.Poll(ctx, ctx, a.Agent, &agentapi.Poll{Done: done})
			f.must(err)
			return reply.Orders
		}
		early := exchange()[0]
		f.must(f.configure("m", `2`))
		late := exchange(early.ID)
		f.equal("orders after the first is done", len(late), 1)
		f.equal("configs", string(early.Room.Config)+string(late[0].Room.Config), "12")
		f.is("m", "active")
		f.equal("orders after the second is done", len(exchange(late[0].ID)), 0)
	})
}

func TestSuspendedRoomComesBackWithItsNewConfig(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{OnCrash: "suspend"})
		f.openRoom("woken")
		lost := f.openRoom("lost")
		f.must(f.host.SuspendRoom(ctx, hostedArena, "woken"))
		f.settle()
		a.away = true
		f.run(lostAfter)
		for _, name := range []string{"woken", "lost"} {
			f.must(f.configure(name, `"new"`))
			f.is(name, "suspended")
		}
		a.away = false
		f.settle()
		_, err := f.connection("woken")
		f.must(err)
		f.settle()
		f.equal("back", []string{a.configInFile("woken"), a.configInFile("lost"), f.room("lost").Instance}, []string{`"new"`, `"new"`, lost.Instance})
	})
}

func TestOnlyAHostedRoomWithAFutureTakesAConfig(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		f.beat(api.Report{Name: "external"})
		f.openRoom("m")
		f.serve(f.openRoom("closing"), api.Report{})
		f.refused(f.configure("m", `"`+strings.Repeat("x", limits.Config)+`"`), api.ErrInvalidRequest, "config")
		f.must(f.DeleteRoom(ctx, arena, "m"))
		f.must(f.DeleteRoom(ctx, arena, "closing"))
		f.refused(f.configure("m", `1`), api.ErrRoomDestroyed)
		f.refused(f.configure("closing", `1`), api.ErrRoomClosed)
		f.refused(f.configure("external", `1`), api.ErrNotHosted)
		f.refused(f.configure("none", `1`), api.ErrRoomNotFound)
		f.equal("audited", len(f.audited("room.update")), 0)
		f.checkIndexes()
	})
}
