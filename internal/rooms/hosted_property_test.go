package rooms

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// Whatever callers, servers and machines do, in whatever order: no script fails, the indexes hold,
// and once all are back, the agents run exactly what the store says.
func TestHostingComesToRestAfterAnything(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testenv.RedisURL(t))
	w.loseReplies()
	rapid.Check(t, func(t *rapid.T) {
		w.t = t
		w.wipe()
		f := newFarm(w)
		f.addAgent("one", "eu", 2)
		f.addAgent("two", "eu", 3)
		deploy := func() {
			f.deploy(api.DeploymentRequest{
				RoomsPerProcess: new(pick(t, "rooms", 1, 2)), Capacity: new(2), OnCrash: pick[api.CrashPolicy](t, "on_crash", "destroy", "suspend"),
				Warm: map[string]int{"eu": pick(t, "warm", 0, 1)}, Activate: pick[api.Activation](t, "activate", "now", "when_ready"),
				IdleTimeoutMS: ms(pick(t, "idle", 0, 10*time.Second)), StartTimeoutMS: ms(20 * time.Second),
			})
		}
		deploy()
		f.set(api.FleetUpdate{RoomLifetimeMS: ms(pick(t, "lifetime", 0, 20*time.Second)), DrainMS: ms(5 * time.Second), SuspendedTTLMS: ms(time.Minute)})

		for range rapid.IntRange(10, 60).Draw(t, "steps") {
			name, a := pick(t, "room", "a", "b", "c"), f.agents[pick(t, "agent", 0, 1)]
			var p *simProcess
			if ids := slices.SortedFunc(maps.Values(a.processes), func(x, y *simProcess) int { return x.Port - y.Port }); len(ids) > 0 {
				p = ids[pick(t, "process", 0, 1, 2)%len(ids)]
			}
			var err error
			switch step := pick(t, "step", "create", "create", "reserve", "connect", "suspend", "delete", "kick", "poll", "poll", "report", "report",
				"settle", "sweep", "wait", "wait", "away", "slow", "exit", "stop", "beat", "beat", "deploy", "drain", "configure", "start"); {
			case step == "create":
				err = f.tryCreate(api.RoomRequest{Region: "eu", Name: name, Config: []byte(`1`)})
			case step == "reserve":
				request := creating(nil, pick(t, "player", "p1", "p2", "p3"))
				request.Room = pick(t, "named", "", name)
				err = f.tryReserve(request)
			case step == "connect":
				_, err = f.connection(name)
			case step == "suspend":
				err = f.host.SuspendRoom(ctx, hostedArena, name)
			case step == "configure":
				err = f.configure(name, pick(t, "config", "", "2", "3"))
			case step == "start":
				err = f.tryStart(api.ProcessRequest{Region: "eu"})
			case step == "delete":
				err = f.DeleteRoom(ctx, arena, name)
			case step == "kick":
				err = f.RemovePlayer(ctx, arena, name, "p1")
			case step == "poll":
				a.poll()
			case step == "report":
				a.report()
			case step == "settle":
				f.settle()
			case step == "sweep":
				f.sweep()
			case step == "wait":
				f.pass(pick(t, "time", time.Second, 5*time.Second, 16*time.Second, 31*time.Second))
			case step == "away":
				a.away = !a.away
			case step == "slow":
				a.slow = !a.slow
			case step == "deploy":
				deploy()
			case step == "drain":
				_, err = f.pool.Drain(ctx, a.Machine, store.Reach{}, pick(t, "drain", nil, &api.MachineDrain{}, &api.MachineDrain{StopSeats: true}))
			case p == nil || p.Status == api.ProcessStopped:
			case step == "exit":
				p.exit(pick(t, "code", 0, 1))
			case step == "stop":
				err = f.host.StopProcess(ctx, hostedArena, p.ID)
			default:
				beat := api.Beat{Instance: p.ID}
				for _, room := range p.start.Rooms {
					beat.Rooms = append(beat.Rooms, api.Report{
						Name: room.Name, Session: room.Session, Capacity: 2, Players: pick(t, "players", nil, []string{"p1"}),
						Phase: pick[api.Phase](t, "phase", "open", "open", "open", "ended", "suspended"),
					})
				}
				f.send(beat)
			}
			if errors.Is(err, api.ErrInternal) || errors.Is(err, api.ErrUnavailable) {
				t.Fatal(err)
			}
			f.checkIndexes()
		}

		for _, a := range f.agents {
			a.away, a.slow = false, false
		}
		f.run(75 * time.Second)
		f.checkIndexes()
		running, recorded := map[string][]string{}, map[string][]string{}
		for _, a := range f.agents {
			for id, p := range a.processes {
				running[id] = nil
				for _, room := range p.start.Rooms {
					running[id] = append(running[id], room.Name+" "+room.Session+" "+string(room.Config))
				}
				slices.Sort(running[id])
			}
		}
		for _, p := range f.processes("live") {
			recorded[p.ID] = nil
			f.equal("the status of "+p.ID, p.Status, api.ProcessRunning)
		}
		for room, err := range f.Rooms(ctx, arena) {
			f.equal("the status of "+room.Name, []any{room.Status, err}, []any{api.StatusActive, nil})
			placed := room.Name + " " + room.Session + " " + string(f.room(room.Name).Config)
			recorded[room.Instance] = slices.Sorted(slices.Values(append(recorded[room.Instance], placed)))
		}
		f.equal("what runs", running, recorded)
	})
}
