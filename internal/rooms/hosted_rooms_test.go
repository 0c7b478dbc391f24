package rooms

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestHostedRoomIsActiveOnceItsProcessHasBound(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10, func(a *simAgent) { a.slow = true })
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoDeployment)
		f.deploy(api.DeploymentRequest{Transport: "UDP", Capacity: new(4)})
		config := json.RawMessage(`{"Seed":12345678901234567890,"none":[],"text":"\u001f<é"}`)
		room, err := f.host.CreateRoom(ctx, hostedArena, api.RoomRequest{Region: "eu", Name: "m", Config: config, Attributes: map[string]string{"mode": "c\x1ftf"}})
		f.must(err)
		f.equal("the room", []any{room.Status, room.Hosting, *room.Version, room.Capacity, room.TakesCommands}, []any{api.StatusStarting, api.HostingPooled, 1, 4, false})
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m"}), api.ErrRoomExists)

		f.run(time.Minute)
		f.equal("what the agent was told", a.processes[room.Instance].start.Rooms,
			[]api.HostedRoom{{Name: "m", Session: room.Session, Capacity: 4, Attributes: map[string]string{"mode": "c\x1ftf"}, Config: config}})
		connection, _ := f.connection("m")
		f.equal("before the bind", connection, api.Connection{Status: api.StatusStarting, Process: room.Instance})

		a.bind(room.Instance)
		f.settle()
		connection, _ = f.connection("m")
		f.equal("after the bind", connection, api.Connection{Status: api.StatusActive, Process: room.Instance, Transport: "udp", Host: "box.test", Port: 7001, ExtraPorts: []api.NamedPort{}})
		f.equal("its config", f.room("m").Config, config)

		f.must(f.DeleteRoom(ctx, arena, "m"))
		f.is("m", "destroyed deleted")
		f.settle()
		f.is(room.Instance, "stopped empty")
		_, err = f.connection("m")
		f.refused(err, api.ErrRoomDestroyed, "deleted")
		f.equal("events", f.story(), []string{"room.created m", "process.started", "room.ready m", "room.removed m deleted", "process.stopped  empty"})
		f.equal("the address in the event", *f.events()[2].Connect, api.Connect{Host: "box.test", Port: 7001, Transport: "udp"})
		a.slow = false
		f.equal("its name is free", f.openRoom("m").Status, api.StatusActive)
	})
}

func TestRoomsShareAProcessAndADeletedOneFreesItsPlace(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(2), IdleTimeoutMS: ms(time.Minute)})
		first, second, third := f.openRoom("a"), f.openRoom("b"), f.openRoom("c")
		f.equal("who shares", []bool{first.Instance == second.Instance, second.Instance == third.Instance}, []bool{true, false})
		f.must(f.DeleteRoom(ctx, arena, "c"))
		f.must(f.DeleteRoom(ctx, arena, "a"))
		f.equal("the fuller process is chosen", f.openRoom("d").Instance, first.Instance)

		a.processes[first.Instance].Connections = 1
		f.run(55 * time.Second)
		f.is(third.Instance, "running")
		f.run(5 * time.Second)
		f.is(third.Instance, "stopped idle")
		f.is(first.Instance, "running")
	})
}

func TestHowAProcessEndsDecidesWhatBecomesOfItsRooms(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		for _, c := range []struct {
			policy        api.CrashPolicy
			end           func(id string)
			process, room string
		}{
			{"destroy", func(id string) { a.processes[id].exit(0) }, "stopped exited", "destroyed exited"},
			{"destroy", func(id string) { a.processes[id].exit(1) }, "stopped crashed", "destroyed crashed"},
			{"destroy", func(id string) { f.must(f.host.StopProcess(ctx, hostedArena, id)) }, "stopped operator", "destroyed operator"},
			{"destroy", func(string) { f.run(time.Minute) }, "stopped idle", "suspended"},
			{"suspend", func(id string) { a.processes[id].exit(0) }, "stopped exited", "destroyed exited"},
			{"suspend", func(id string) { a.processes[id].exit(139) }, "stopped crashed", "suspended"},
			{"suspend", func(id string) { delete(a.processes, id); f.run(lostAfter) }, "stopped lost", "suspended"},
		} {
			f.deploy(api.DeploymentRequest{OnCrash: c.policy, Activate: "now", IdleTimeoutMS: ms(time.Minute)})
			id := f.openRoom("m").Instance
			c.end(id)
			f.settle()
			f.equal("after "+c.process, []any{f.fate(id), f.fate("m"), len(a.processes)}, []any{c.process, c.room, 0})
			f.must(f.DeleteRoom(ctx, arena, "m"))
		}
	})
}

func TestFailedStartsNameTheirCauseAndBackOff(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10, func(a *simAgent) { a.slow = true })
		f.deploy(api.DeploymentRequest{OnCrash: "suspend", StartTimeoutMS: ms(10 * time.Second)})
		late := f.openRoom("late").Instance
		f.run(10 * time.Second)
		f.is(late, "stopped start_timeout")
		_, err := f.connection("late")
		f.refused(err, api.ErrRoomDestroyed, "start_timeout", "did not bind its tcp port within 10000 ms")

		for range 2 {
			id := f.openRoom("m").Instance
			a.processes[id].exit(0)
			a.processes[id].LogTail = "no map\xff\n"
			f.settle()
			f.equal("a clean exit before the bind", []string{f.fate(id), f.fate("m"), f.process(id).LogTail}, []string{"stopped start_failed", "destroyed start_failed", "no map\n"})
		}
		f.equal("failures in a row", f.deployment(1).Failure.Count, 3)
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity, "3 starts of version 1 have failed", "exited with code 0")
		f.run(4 * time.Second)
		a.slow = false
		f.equal("after the wait", []any{f.openRoom("m").Status, f.deployment(1).Failure == nil}, []any{api.StatusActive, true})
	})
}

func TestBeatsOfAHostedProcessCountInPlaceOfItsAgent(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10, func(a *simAgent) { a.slow = true })
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(2), StartTimeoutMS: ms(10 * time.Second)})
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m", Private: true, Config: []byte(`[1]`), Attributes: map[string]string{"map": "dust", "mode": "ctf"}}))
		f.settle()
		room := f.room("m")
		opens := f.send(api.Beat{Instance: room.Instance}).Commands
		f.equal("open", opens, []api.Command{{Room: "m", Session: room.Session, Do: "open", Opening: &api.Opening{Capacity: 16, Attributes: room.Attributes, Private: true, Config: []byte(`[1]`)}}})
		f.equal("confirmed", orders(f.serve(room, api.Report{})), "")
		f.is("m", "starting")

		// H6: players are inside before the agent has seen the bind.
		playing := api.Report{Players: []string{"p1"}, Attributes: map[string]string{"map": "mars", "round": "2"}, Connect: api.Connect{String: "code"}}
		for range 3 {
			f.serve(room, playing)
			f.run(5 * time.Second)
		}
		got := f.room("m")
		f.equal("the room", []any{got.Status, got.Players, got.Private, got.Region, got.TakesCommands, f.fate(room.Instance)}, []any{api.StatusActive, 1, true, "eu", true, "running"})
		f.equal("attributes", got.Attributes, map[string]string{"map": "mars", "mode": "ctf", "round": "2"})
		f.equal("connect", got.Connect, api.Connect{Host: "box.test", Port: 7001, Transport: "tcp", String: "code"})

		public := f.openRoom("public")
		f.serve(public, api.Report{Attributes: map[string]string{"round": "2"}})
		f.equal("searched by a reported attribute", f.free(api.FreeRoomsQuery{Attributes: map[string]string{"round": "2"}}), "public")
		f.equal("a room of its own making", orders(f.serve(api.Room{Name: "own", Instance: room.Instance}, api.Report{})), "close own not_placed")
		f.equal("an external server", f.send(api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "m"}}}).Errors[0].Code, api.ErrRoomOwnedByOtherInstance)

		f.must(f.DeleteRoom(ctx, arena, "m"))
		f.equal("told to close", orders(f.serve(room, playing)), "close m deleted")
		f.serve(room, api.Report{Phase: "ended", Result: []byte(`7`)})
		f.is("m", "destroyed deleted")
		f.equal("its result", string(f.events()[len(f.events())-1].Result), "7")

		// The agent still reports, but no longer for this room.
		f.run(30 * time.Second)
		f.is("public", "destroyed hung")
	})
}

func TestProcessKeyIsForItsOwnRoomsAndEndsWithIt(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		own, other := f.openRoom("own").Instance, f.openRoom("other").Instance
		valid := func(secret string) bool {
			key, err := f.host.ProcessKey(ctx, store.Caller{}, secret)
			f.must(err)
			return key != nil
		}
		f.equal("keys", []bool{valid(keyOf(own)), valid(keyOf(own) + "x"), valid(keyOf("proc_0000000000000000"))}, []bool{true, false, false})

		as := f.As(store.Caller{Process: own})
		_, err := as.Beat(ctx, arena, api.Beat{Instance: other})
		f.refused(err, api.ErrForbidden)
		_, err = as.Admit(ctx, arena, "other", f.reserve(inRoom("other", "p1")).Tickets[0].Ticket)
		f.refused(err, api.ErrForbidden)

		a.processes[own].exit(0)
		f.settle()
		f.equal("after its end", valid(keyOf(own)), false)
	})
}

func TestSuspendedRoomKeepsWhatItIsAndWakesOnce(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{IdleTimeoutMS: new(int64(0))})
		f.set(api.FleetUpdate{RoomLifetimeMS: ms(time.Minute), MaxRooms: new(int64(1))})
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m", Private: true, Capacity: new(3), Config: []byte(`"c"`), Attributes: map[string]string{"k": "v"}}))
		f.run(30 * time.Second)
		before := f.room("m")
		ticket := f.reserve(inRoom("m", "p1"))
		f.must(f.RemovePlayer(ctx, arena, "m", "cheat"))
		f.must(f.host.SuspendRoom(ctx, hostedArena, "m"))
		f.must(f.host.SuspendRoom(ctx, hostedArena, "m"))
		f.must(f.RemovePlayer(ctx, arena, "m", "troll"))
		f.settle()
		f.pass(time.Hour)
		f.settle()

		// H12: looking does not wake it.
		for room, err := range f.host.DormantRooms(ctx, hostedArena, api.StatusSuspended) {
			f.equal("listed", []any{room.Name, room.Players, room.Instance, err}, []any{"m", 0, "", nil})
		}
		f.refused(f.admit(ticket), api.ErrRoomClosed)
		f.refused(f.tryReserve(inRoom("m", "troll")), api.ErrRemovedFromRoom)
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrTooManyRooms)
		f.refused(f.DeleteFleet(ctx, arena), api.ErrFleetInUse, "1 suspended")
		f.equal("an external server", f.send(api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "m"}}}).Errors[0].Code, api.ErrRoomOwnedByOtherInstance)
		f.is("m", "suspended")

		atOnce(8, func(int) {
			_, err := f.connection("m")
			f.must(err)
		})
		f.run(25 * time.Second)
		after := f.room("m")
		f.equal("processes", len(f.processes("live")), 1)
		f.equal("kept", []any{after.Status, after.CreatedAt, after.Private, after.Capacity, after.Config, after.Attributes, after.Placement},
			[]any{api.StatusActive, before.CreatedAt, true, 3, before.Config, before.Attributes, api.PlacementOpen})
		f.equal("new", []bool{after.Session == before.Session, after.Instance == before.Instance}, []bool{false, false})
		f.refused(f.tryReserve(inRoom("m", "cheat")), api.ErrRemovedFromRoom)
		f.refused(f.admit(ticket), api.ErrTicketExpired)
		f.run(5 * time.Second)
		f.equal("its lifetime went on where it stopped", f.room("m").Placement, api.PlacementDraining)
		f.run(time.Minute)
		f.is("m", "destroyed lifetime")
	})
}

func TestRoomWakesOnlyWhenItsOldProcessHasLetGo(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{StopGraceMS: ms(40 * time.Second)})
		for _, confirms := range []bool{true, false} {
			old := f.openRoom("m")
			f.serve(old, api.Report{})
			f.must(f.host.SuspendRoom(ctx, hostedArena, "m"))
			seat := f.reserve(inRoom("m", "p1"))
			for range 7 {
				f.equal("told", orders(f.serve(old, api.Report{})), "suspend m")
				f.run(5 * time.Second)
			}
			f.equal("while it saves", []string{f.fate("m"), f.room("m").Instance, f.fate(old.Instance)}, []string{"starting", "", "stopping empty"})
			if confirms {
				f.serve(old, api.Report{Phase: "suspended"})
				f.settle()
			} else {
				f.run(5 * time.Second)
			}
			f.equal("afterwards", []string{f.fate("m"), f.fate(old.Instance)}, []string{"active", "stopped empty"})
			f.must(f.admit(seat))
			f.must(f.DeleteRoom(ctx, arena, "m"))
		}
	})
}

func TestRequestThatWaitsDoesNotUndoASuspension(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		f := newFarm(w)
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		f.openRoom("m")
		f.must(f.host.SuspendRoom(ctx, hostedArena, "m"))
		f.settle()
		answer := make(chan api.Connection)
		go func() {
			connection, _ := f.host.Connection(ctx, ctx, hostedArena, "m", 60_000)
			answer <- connection
		}()
		testenv.Eventually(t, "the wake", func() bool { return f.fate("m") == "starting" })
		f.must(f.host.SuspendRoom(ctx, hostedArena, "m"))
		f.equal("the answer", []any{(<-answer).Status, f.fate("m")}, []any{api.StatusSuspended, "suspended"})
	})
}

func TestSecretsInOutputAreMasked(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{Env: map[string]string{"TOKEN": "hunter2hunter2", "MODE": "ctf"}})
		mask, err := f.host.Mask(ctx, hostedArena, f.startProcess())
		f.must(err)
		f.equal("masked", mask("TOKEN=hunter2hunter2 MODE=ctf USHER_KEY="+keyOf("proc_1")+"\n"), "TOKEN=*** MODE=ctf USHER_KEY=***\n")
	})
}

func TestNothingOfHostingOutlastsItsRetention(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(2), IdleTimeoutMS: ms(20 * time.Second)})
		f.set(api.FleetUpdate{SuspendedTTLMS: ms(time.Hour)})
		forget := func() map[string]int64 {
			for range 2 {
				f.advance(26 * time.Hour)
			}
			_, err := f.store.Fleets(ctx, "")
			f.must(err)
			sizes := f.sizes()
			delete(sizes, key("meta"))
			return sizes
		}
		before := forget()
		before[key("hosting")] += 2 // where the fleet last ran, and its counts for metrics
		a := f.addAgent("box", "eu", 10)
		for _, name := range strings.Fields("a b c d e") {
			f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: name, Config: []byte(`1`)}))
			f.reserve(inRoom(name, "p"+name))
		}
		f.refused(f.tryCreate(api.RoomRequest{Region: "mars"}), api.ErrNoCapacity)
		f.settle()
		a.processes[f.room("a").Instance].MemoryMB = 64
		f.must(f.DeleteRoom(ctx, arena, "a"))
		a.processes[f.room("e").Instance].exit(1)
		f.run(40 * time.Second)
		f.is("b", "suspended")
		f.pass(time.Hour)
		f.is("b", "destroyed expired")
		f.equal("Redis", forget(), before)
		f.gone("b")
		f.equal("an event says so", slices.Contains(f.story(), "room.removed b expired"), true)
	})
}
