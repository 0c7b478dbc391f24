package rooms

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func TestMachinesAreFilledBeforeOthersAreUsed(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("big", "eu", 10, func(a *simAgent) { a.cpu = 1.5 })
		f.deploy(api.DeploymentRequest{CPU: 0.5})
		f.openRoom("first")
		f.addAgent("small", "eu", 10, func(a *simAgent) { a.cpu = 0.7 })
		// No agent reports in between, so only the claims tell what is left.
		for _, want := range strings.Fields("big big small") {
			room, err := f.host.CreateRoom(ctx, hostedArena, api.RoomRequest{Region: "eu"})
			f.must(err)
			f.equal("the machine", f.process(room.Instance).Machine, want)
		}
		f.settle()
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity, "too little free CPU (2 machines)")
		f.deploy(api.DeploymentRequest{Activate: "now", MaxProcesses: new(4)})
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity, "max_processes of 4")
	})
}

func TestPlainProcessRunsOnlyWhereItsMakersKeyReaches(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("shared", "eu", 5)
		f.addAgent("foreign", "eu", 5, func(a *simAgent) { a.Reach.Env = "prod" })
		f.addAgent("engine", "eu", 5, func(a *simAgent) { a.machine.Runtime = api.RuntimeContainer })
		confined := store.Reach{Env: "dev"}
		_, err := f.host.Deploy(ctx, hostedArena, api.DeploymentRequest{Command: []string{"game"}}, confined)
		f.must(err)
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity, "as wide as the agent's", "does not cover this fleet", "runtime is not process")
		f.addAgent("own", "eu", 5, func(a *simAgent) { a.Reach = confined })
		f.equal("the machine", f.process(f.openRoom("a").Instance).Machine, "own")
		f.refused(failure(f.pool.Drain(ctx, "shared", confined, &api.MachineDrain{})), api.ErrForbidden)

		_, err = f.host.Deploy(ctx, hostedArena, api.DeploymentRequest{Image: "game:1", Activate: "now"}, confined)
		f.must(err)
		f.equal("a container may run on a shared machine", f.openRoom("b").Hosting, api.HostingManaged)
	})
}

func TestRefusedProcessIsPlacedElsewhere(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("unwilling", "eu", 1, func(a *simAgent) { a.refuses = true })
		f.addAgent("willing", "eu", 2)
		f.deploy(api.DeploymentRequest{})
		seat := f.reserve(creating(nil, "p1"))
		f.settle()
		room := f.room(seat.Room.Name)
		f.equal("placed", []any{room.Status, room.Connect.Host, f.deployment(1).Failure == nil}, []any{api.StatusActive, "willing.test", true})
		f.must(f.admit(seat))
		f.openRoom("second")
		f.openRoom("third")
		_, err := f.connection("third")
		f.refused(err, api.ErrRoomDestroyed, "no_capacity", "refused it: no port is free")
	})
}

// H2
func TestStartThatASilentMachineSitsOnIsMadeElsewhere(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		frozen := f.addAgent("frozen", "eu", 1, func(a *simAgent) { a.slow = true })
		f.addAgent("other", "eu", 2)
		f.deploy(api.DeploymentRequest{})
		first := f.openRoom("m")
		frozen.away = true
		f.run(15 * time.Second)
		second := f.room("m")
		f.equal("moved", []any{second.Status, second.Connect.Host, second.Session == first.Session}, []any{api.StatusActive, "other.test", false})
		frozen.bind(first.Instance)
		frozen.away = false
		f.settle()
		f.equal("the late copy", []any{len(frozen.processes), f.fate(first.Instance), f.room("m").Instance}, []any{0, "stopped lost", second.Instance})
	})
}

func TestMachineThatReturnsInTimeStillGetsItsStart(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 1)
		f.deploy(api.DeploymentRequest{})
		a.away = true
		first := f.openRoom("m")
		f.run(12 * time.Second)
		a.away = false
		f.settle()
		f.equal("the room", []any{f.fate("m"), f.room("m").Instance}, []any{"active", first.Instance})
	})
}

// H3 and H4
func TestLostMachineComesBackWithTheRoomsThatAreStillItsOwn(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		cut := f.addAgent("cut", "eu", 4)
		f.deploy(api.DeploymentRequest{IdleTimeoutMS: new(int64(0)), OnCrash: "suspend"})
		woken := f.openRoom("woken").Instance
		f.deploy(api.DeploymentRequest{IdleTimeoutMS: new(int64(0)), Activate: "now"})
		kept, deleted := f.openRoom("kept"), f.openRoom("deleted").Instance
		f.reserve(inRoom("kept", "p1"))
		f.addAgent("other", "eu", 4)
		cut.away = true
		f.run(15 * time.Second)
		f.equal("offered after the window", f.free(anyRoom), "")
		f.run(lostAfter - 20*time.Second)
		f.is("kept", "active")
		f.run(5 * time.Second)
		f.equal("lost", []string{f.fate("kept"), f.fate("woken"), f.fate(kept.Instance)}, []string{"destroyed lost", "suspended", "stopped lost"})
		f.must(f.DeleteRoom(ctx, arena, "deleted"))
		_, err := f.connection("woken")
		f.must(err)

		cut.away = false
		f.settle()
		back := f.room("kept")
		f.equal("back", []any{back.Status, back.Session, back.Players, back.CreatedAt, f.fate(kept.Instance)}, []any{api.StatusActive, kept.Session, 1, kept.CreatedAt, "running"})
		f.equal("outdated copies", []string{f.fate(deleted), f.fate(woken), f.room("woken").Connect.Host}, []string{"stopped empty", "stopped empty", "other.test"})
	})
}

func TestOurOutageStopsNoProcess(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 4)
		f.deploy(api.DeploymentRequest{IdleTimeoutMS: new(int64(0)), Warm: map[string]int{"eu": 1}})
		f.openRoom("m")
		before := f.processes("")
		f.outage(10 * time.Minute)
		f.sweep()
		f.run(time.Minute)
		f.equal("processes", f.processes(""), before)
		f.equal("offered", f.free(anyRoom), "m")
	})
}

func TestProcessesAreRegisteredAgainAfterTheStoreIsEmptied(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 4)
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(2)})
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m", Config: []byte(`{"a":[]}`), Attributes: map[string]string{"k": "v"}}))
		f.settle()
		before := f.room("m")
		f.wipe()
		f.equal("an early beat makes no room", f.serve(before, api.Report{}).Errors[0].Code, api.ErrUnavailable)
		f.settle()
		f.equal("the room", f.room("m"), before)
		key, err := f.host.ProcessKey(ctx, store.Caller{}, keyOf(before.Instance))
		f.equal("its key", []any{key.ID, err}, []any{before.Instance, nil})

		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoDeployment)
		f.equal("the next version", f.deploy(api.DeploymentRequest{}).Version, 2)
	})
}

func (f *farm) warm() string {
	var list []string
	for _, p := range f.processes("live") {
		if p.Warm {
			list = append(list, fmt.Sprint(p.Version, p.Machine, p.Status[:1]))
		}
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

// H8
func TestNewVersionReplacesWarmProcessesOnlyAsItStarts(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 20)
		request := api.DeploymentRequest{Warm: map[string]int{"eu": 2}, IdleTimeoutMS: ms(time.Hour), StartTimeoutMS: ms(10 * time.Second)}
		f.deploy(request)
		f.settle()
		ready := f.processes("running")
		match := f.openRoom("match")
		f.equal("a warm one was taken and replaced", []any{match.Instance == ready[0].ID || match.Instance == ready[1].ID, f.warm()}, []any{true, "1boxr 1boxr"})
		bindOne := func() {
			a.bind(f.processes("starting")[0].ID)
			f.settle()
		}

		a.slow = true
		f.deploy(request)
		f.run(5 * time.Second)
		f.equal("on trial", []any{f.deployment(2).Status, f.warm(), f.reserve(party("p1")).Room.Name}, []any{api.DeploymentPending, "1boxr 1boxr", "match"})
		bindOne()
		f.equal("bound", f.deployment(2).Status, api.DeploymentPending)
		f.run(trial)
		f.equal("started", []any{f.deployment(2).Status, f.warm()}, []any{api.DeploymentCurrent, "1boxr 2boxr 2boxs"})
		bindOne()
		f.equal("replaced", f.warm(), "2boxr 2boxr")

		f.deploy(request)
		f.run(2 * time.Minute)
		broken := f.deployment(3)
		f.equal("never binds", []any{broken.Status, broken.Failure.Count, broken.Processes, f.deployment(2).Status, f.warm(), f.fate("match")},
			[]any{api.DeploymentFailed, 3, 0, api.DeploymentCurrent, "2boxr 2boxr", "active"})
	})
}

func TestTrialRunsWhereTheFleetDoes(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("home", "eu", 9)
		f.addAgent("fuller", "asia", 2).slow = true
		f.deploy(api.DeploymentRequest{})
		f.must(f.tryCreate(api.RoomRequest{Region: "asia"}))
		f.openRoom("m")
		f.deploy(api.DeploymentRequest{})
		f.settle()
		f.run(trial)
		f.equal("the trial", []any{f.deployment(2).Status, f.processes("stopped")[0].Machine}, []any{api.DeploymentCurrent, "home"})
	})
}

func TestWarmProcessThatKeepsDyingBacksOff(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 9)
		f.deploy(api.DeploymentRequest{Warm: map[string]int{"eu": 1}})
		for range 20 {
			f.run(time.Second)
			for _, p := range a.processes {
				p.exit(1)
			}
		}
		f.equal("starts in 20 s", []any{len(f.processes("")), f.deployment(1).Failure.Error}, []any{5, "it exited with code 1"})
		f.settle()
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity)
		f.run(time.Minute)
		f.equal("after one that has lasted", []any{f.openRoom("m").Status, f.deployment(1).Failure == nil}, []any{api.StatusActive, true})
	})
}

func TestOldWarmProcessesMakeWayInAFullPool(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 2)
		request := api.DeploymentRequest{Warm: map[string]int{"eu": 2}}
		f.deploy(request)
		f.settle()
		f.deploy(request)
		f.run(15 * time.Second)
		waiting := f.deployment(2)
		f.equal("a trial waits, and says why", []any{f.warm(), waiting.Status, strings.Contains(waiting.Failure.Error, "too few free ports")}, []any{"1boxr 1boxr", api.DeploymentPending, true})
		_, err := f.host.Activate(ctx, hostedArena, 2)
		f.must(err)
		f.run(20 * time.Second)
		f.equal("once it is current", f.warm(), "2boxr 2boxr")

		atOnce(2, func(i int) {
			if i == 0 {
				f.must(f.DeleteFleet(ctx, arena))
				return
			}
			for f.store.Client().Exists(ctx, key("meta")).Val() == 1 {
				f.agents[0].poll()
				f.agents[0].report()
			}
		})
		f.equal("after the fleet is deleted", len(f.agents[0].processes), 0)
	})
}

func TestDrainedMachineGetsNoNewRooms(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("old", "eu", 5)
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(4), Warm: map[string]int{"eu": 1}})
		match := f.openRoom("match")
		f.must(failure(f.pool.Drain(ctx, "old", store.Reach{}, &api.MachineDrain{})))
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity, "it is drained")
		f.addAgent("new", "eu", 5)
		f.run(5 * time.Second)
		f.equal("moved", []string{f.warm(), f.fate("match")}, []string{"1newr", "active"})
		regions, err := f.pool.Regions(ctx)
		f.equal("the echo", []any{regions, err}, []any{[]api.Region{{Name: "eu", Host: "new.test", Port: 8471}}, nil})
		f.must(failure(f.pool.Drain(ctx, "old", store.Reach{}, nil)))
		f.equal("undone", f.openRoom("next").Instance, match.Instance)
	})
}

func TestOldDeploymentsGoUnlessSomethingNeedsThem(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 5)
		for version := 1; version <= 25; version++ {
			f.pass(time.Millisecond)
			f.deploy(api.DeploymentRequest{Activate: map[bool]api.Activation{true: "now", false: "manual"}[version <= 4]})
			if version == 1 {
				f.openRoom("m")
			}
		}
		all, err := f.host.Deployments(ctx, hostedArena)
		f.must(err)
		var oldest []int
		for _, d := range all[19:] {
			oldest = append(oldest, d.Version)
		}
		f.equal("the twentieth, the current, the way back and the one that runs", oldest, []int{6, 4, 3, 1})
	})
}
