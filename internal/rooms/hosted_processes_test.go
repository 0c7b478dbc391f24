package rooms

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func (f *farm) tryStart(request api.ProcessRequest) error {
	_, err := f.host.StartProcess(ctx, hostedArena, request)
	return err
}

func (f *farm) startProcess() string {
	f.t.Helper()
	p, err := f.host.StartProcess(ctx, hostedArena, api.ProcessRequest{Region: "eu"})
	f.must(err)
	f.settle()
	return p.ID
}

func (f *farm) samples(process string) []api.UsageSample {
	f.t.Helper()
	usage, err := f.host.Usage(ctx, hostedArena, process)
	f.must(err)
	return usage.Samples
}

func TestEmptyProcessTakesRoomsAndStopsOnlyWhenIdle(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(3), IdleTimeoutMS: ms(2 * time.Minute)})
		id := f.startProcess()
		a.away = true
		f.run(lostAfter)
		f.is(id, "stopped lost")
		a.away = false
		f.settle()
		f.run(85 * time.Second)
		p := f.process(id)
		f.equal("the process", []any{p.Status, p.Warm, p.Rooms, p.RoomsPerProcess, p.StoppingAt == nil}, []any{api.ProcessRunning, false, 0, 3, true})
		f.run(35 * time.Second)
		f.is(id, "stopped idle")
		f.equal("told to stop", f.process(id).StoppingAt, new(f.clock()))
		f.equal("audited", f.audited("process.start"), []string{"arena/" + id})

		id = f.startProcess()
		f.equal("where a room goes", f.openRoom("m").Instance, id)
		f.equal("a new one, though another has space", f.startProcess() != id, true)
		f.checkIndexes()
	})
}

func TestEmptyProcessIsRefusedWhereOneForARoomWouldBe(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a, eu := f.addAgent("box", "eu", 10), api.ProcessRequest{Region: "eu"}
		f.refused(f.tryStart(eu), api.ErrNoDeployment)
		f.deploy(api.DeploymentRequest{MaxProcesses: new(1)})
		f.refused(f.tryStart(api.ProcessRequest{}), api.ErrInvalidRequest, "region")
		f.refused(f.tryStart(api.ProcessRequest{Region: "eu", Version: 9}), api.ErrNoDeployment, "version 9")
		f.refused(f.tryStart(api.ProcessRequest{Region: "mars"}), api.ErrNoCapacity, "mars")
		f.must(failure(f.DrainFleet(ctx, arena, api.FleetDrain{Region: "eu"})))
		f.refused(f.tryStart(eu), api.ErrNoCapacity, "drain")
		f.must(failure(f.UndrainFleet(ctx, arena, api.FleetDrain{Region: "eu"})))
		a.slow = true
		for range 3 {
			id := f.startProcess()
			f.refused(f.tryStart(eu), api.ErrNoCapacity, "max_processes")
			a.processes[id].exit(1)
			f.settle()
		}
		f.refused(f.tryStart(eu), api.ErrNoCapacity, "3 starts")
	})
}

func TestEmptyProcessIsStartedOnceUnderAnIdempotencyKey(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		keyed := f.host.As(store.Caller{IdempotencyKey: "k"})
		for range 2 {
			p, err := keyed.StartProcess(ctx, hostedArena, api.ProcessRequest{Region: "eu"})
			f.must(err)
			f.equal("processes", f.processes("all"), []api.Process{p})
		}
		_, err := keyed.StartProcess(ctx, hostedArena, api.ProcessRequest{Region: "us"})
		f.refused(err, api.ErrIdempotencyMismatch)
	})
}

func TestUsageIsSampledAtOnceAndThinnedAsItGrows(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		id := f.startProcess()
		f.equal("before the agent has measured", f.samples(id), []api.UsageSample{})
		p := a.processes[id]
		p.CPU, p.MemoryMB, p.Connections = 0.25, 100.5, 3
		a.report()
		first := api.UsageSample{At: f.clock(), CPU: 0.25, MemoryMB: 100.5, Connections: 3}
		p.CPU = 1.5
		f.run(5 * time.Second)
		f.equal("too soon for another", []any{f.samples(id), f.process(id).CPU, f.process(id).MemoryMB}, []any{[]api.UsageSample{first}, 1.5, 100.5})

		for range 64 {
			f.pass(10 * time.Second)
			a.report()
			f.equal("at most 60", len(f.samples(id)) <= 60, true)
		}
		samples := f.samples(id)
		f.equal("thinned", []any{len(samples), samples[0], samples[32].At, samples[32].At.Sub(samples[31].At.Time)}, []any{33, first, f.clock(), 20 * time.Second})

		p.CPU, p.MemoryMB = -1, 1e300
		a.report()
		f.equal("after numbers that cannot be true", []float64{f.process(id).CPU, f.process(id).MemoryMB}, []float64{0, 0})
		p.CPU = 1
		p.exit(0)
		a.report()
		f.equal("stopped", []any{f.process(id).CPU, f.samples(id)}, []any{0.0, samples})
	})
}

func TestDeploymentKeepsItsLabelsAndItsMaker(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		deploy := func(actor string, labels map[string]string) (api.Deployment, error) {
			keyed := f.host.As(store.Caller{Actor: actor, IdempotencyKey: "k"})
			return keyed.Deploy(ctx, hostedArena, api.DeploymentRequest{Command: []string{"game"}, Labels: labels}, store.Reach{})
		}
		labels, many := map[string]string{"commit": "4f2a", "note": "é\n"}, map[string]string{}
		for _, actor := range []string{"ci", "renamed"} {
			d, err := deploy(actor, labels)
			f.must(err)
			f.equal("made", []any{d.Version, d.CreatedBy, f.deployment(1).Labels}, []any{1, "ci", labels})
		}
		f.equal("with none", f.deploy(api.DeploymentRequest{}).Labels, map[string]string{})
		for i := range 33 {
			many[fmt.Sprint(i)] = ""
		}
		for _, bad := range []map[string]string{many, {"": "x"}, {"big": strings.Repeat("x", 8<<10)}} {
			_, err := deploy("ci", bad)
			f.refused(err, api.ErrInvalidRequest, "labels")
		}
	})
}

func TestAppSecretGoesToItsProcessesAndIsMasked(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		f.equal("in a plain fleet", a.processes[f.startProcess()].start.AppSecret, "")
		f.must(f.store.Client().HSet(ctx, key("hosting"), "app secret", "opensesame").Err())
		f.equal("in an app", a.processes[f.startProcess()].start.AppSecret, "opensesame")
		mask, err := f.host.Mask(ctx, hostedArena, f.startProcess())
		f.must(err)
		f.equal("masked", mask("secret opensesame"), "secret ***")
	})
}

func TestMatchReturnsWithAMachineThatWasCutOffJustAfterItsServerBeat(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.set(api.FleetUpdate{StaleAfterMS: ms(30 * time.Second), RemoveAfterMS: ms(30 * time.Second), LostAfterMS: ms(30 * time.Second)})
		a := f.addAgent("box", "eu", 1)
		f.deploy(api.DeploymentRequest{})
		room := f.openRoom("m")
		f.serve(room, api.Report{Name: "m", Session: room.Session, Capacity: 8})
		// The agent is heard once more, so the room's window ends before its process's.
		f.pass(2 * time.Second)
		a.report()
		a.away = true
		f.run(29 * time.Second)
		f.is("m", "active")
		f.run(time.Second)
		f.is("m", "destroyed lost")
		a.away = false
		f.settle()
		f.equal("the match", []any{f.fate("m"), f.room("m").Instance}, []any{"active", room.Instance})
	})
}
