package rooms

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

var hostedArena = arena

// farm is a world with hosting, and with simulated agents that act only when the test says so.
type farm struct {
	*world
	host   *hosting.Hosting
	agents []*simAgent
}

func newFarm(w *world) *farm {
	return &farm{world: w, host: hosting.New(w.store, w.pool, new(builds.Store))}
}

func eachFarm(t *testing.T, test func(t *testing.T, f *farm)) {
	eachWorld(t, func(t *testing.T, w *world) {
		if w.url != "" {
			w.loseReplies()
		}
		test(t, newFarm(w))
	})
}

type simProcess struct {
	agentapi.ProcessReport
	start         agentapi.Start
	began, active int64
	stopAt        int64
}

// simAgent keeps to internal/hosting/agentapi. Its processes bind at once, unless slow is set.
type simAgent struct {
	hosting.Agent
	f                   *farm
	machine             agentapi.Machine
	ports, cpu          float64
	processes           map[string]*simProcess
	nextPort            int
	away, slow, refuses bool
}

func (f *farm) addAgent(name, region string, ports int, adjust ...func(*simAgent)) *simAgent {
	a := &simAgent{
		Agent: hosting.Agent{Machine: name}, f: f, ports: float64(ports), cpu: 64, processes: map[string]*simProcess{}, nextPort: 7000,
		machine: agentapi.Machine{Region: region, Runtime: api.RuntimeProcess, Host: name + ".test", PingPort: 8471, Protocol: agentapi.Protocol},
	}
	for _, change := range adjust {
		change(a)
	}
	f.agents = append(f.agents, a)
	a.report()
	return a
}

func (a *simAgent) usage() (ports, cpu float64) {
	for _, p := range a.processes {
		if p.Status != api.ProcessStopped {
			ports, cpu = ports+1, cpu+p.start.Deployment.CPU
		}
	}
	return ports, cpu
}

func (a *simAgent) report() (busy bool) {
	now, report := a.f.now.Load(), agentapi.Report{Machine: a.machine}
	ports, cpu := a.usage()
	m := &report.Machine
	m.Processes, m.Ports, m.CPU = int(ports), api.Usage{Used: ports, Free: a.ports - ports}, api.Usage{Used: cpu, Free: a.cpu - cpu}
	if ports > 0 {
		m.Fleets = []string{hostedArena.String()}
	}
	for _, id := range slices.Sorted(maps.Keys(a.processes)) {
		p := a.processes[id]
		if p.Connections > 0 {
			p.active = now
		}
		p.AgeMS, p.IdleMS, p.Rooms = now-p.began, now-p.active, map[string]string{}
		for _, room := range p.start.Rooms {
			p.Rooms[room.Name] = room.Session
		}
		report.Processes = append(report.Processes, p.ProcessReport)
	}
	reply, err := a.f.host.Report(ctx, a.Agent, &report)
	a.f.must(err)
	for i, ruling := range reply.Processes {
		p := a.processes[report.Processes[i].ID]
		switch p.Restore = nil; {
		case ruling.Verdict == agentapi.VerdictRetry:
			a.f.t.Fatalf("the report of %s was not taken", p.ID)
		case p.Status == api.ProcessStopped:
			delete(a.processes, p.ID)
		case ruling.Verdict == agentapi.VerdictUnknown:
			p.Restore, busy = &p.start, true
		case ruling.Verdict == agentapi.VerdictStop, p.stopAt > 0 && p.stopAt <= now:
			p.exit(143)
			busy = true
		case p.Status == api.ProcessStarting && !a.slow:
			a.bind(p.ID)
			busy = true
		}
	}
	return busy
}

func (a *simAgent) bind(id string) {
	p := a.processes[id]
	p.Status, p.Bound, p.active = api.ProcessRunning, true, a.f.now.Load()
}

func (p *simProcess) exit(code int) { p.Status, p.ExitCode = api.ProcessStopped, &code }

func (a *simAgent) poll() (busy bool) {
	for done := []string(nil); ; busy = true {
		reply, err := a.f.host.Poll(ctx, ctx, a.Agent, &agentapi.Poll{Done: done})
		if a.f.must(err); len(reply.Orders) == 0 {
			return busy
		}
		done = nil
		for _, order := range reply.Orders {
			a.obey(order)
			done = append(done, order.ID)
		}
	}
}

func (a *simAgent) obey(order agentapi.Order) {
	p, now := a.processes[order.Process], a.f.now.Load()
	if p == nil {
		p = &simProcess{ProcessReport: agentapi.ProcessReport{Env: order.Env, Fleet: order.Fleet, ID: order.Process}, began: now}
		switch ports, _ := a.usage(); {
		case order.Do == agentapi.DoStop:
			p.Status, p.Failure = api.ProcessStopped, agentapi.FailureLost
		case order.Do != agentapi.DoStart:
			return
		case a.refuses || ports >= a.ports:
			p.Status, p.Failure, p.Error = api.ProcessStopped, agentapi.FailureRefused, "no port is free"
		default:
			a.nextPort++
			p.Status, p.Port, p.start = api.ProcessStarting, a.nextPort, *order.Start
			p.KeyHash = agentapi.Hash(keyOf(p.ID))
		}
		a.processes[p.ID] = p
	}
	switch order.Do {
	case agentapi.DoOpen, agentapi.DoRemove:
		p.start.Rooms = slices.DeleteFunc(p.start.Rooms, func(r api.HostedRoom) bool {
			return r.Name == order.Room.Name && (order.Do == agentapi.DoOpen || r.Session == order.Room.Session)
		})
		if order.Do == agentapi.DoOpen {
			p.start.Rooms = append(p.start.Rooms, *order.Room)
		}
	case agentapi.DoStop:
		if p.stopAt = now + order.DelayMS; order.DelayMS == 0 && p.Status != api.ProcessStopped {
			p.exit(143)
		}
	}
}

func keyOf(process string) string {
	return agentapi.ProcessKey(arena.Env, arena.Name, process, "secret")
}

// settle lets the reaper and the agents that are there work until nothing changes.
func (f *farm) settle() {
	f.t.Helper()
	for round, busy := 0, true; busy; round++ {
		if busy = false; round == 100 {
			f.t.Fatalf("the farm does not come to rest")
		}
		for _, a := range f.agents {
			busy = !a.away && a.report() || busy
		}
		f.sweep()
		for _, a := range f.agents {
			busy = !a.away && a.poll() || busy
		}
	}
}

// run lets time go by, with agents that report as often as they must.
func (f *farm) run(d time.Duration) {
	f.t.Helper()
	for ; d > 0; d -= 5 * time.Second {
		f.pass(min(d, 5*time.Second))
		f.settle()
	}
}

// lostAfter is the default of lost_after_ms, and trial how long one lasts.
const lostAfter, trial = 5 * time.Minute, 3 * time.Second

func (f *farm) deploy(request api.DeploymentRequest) api.Deployment {
	f.t.Helper()
	request.Command = []string{"game"}
	deployment, err := f.host.Deploy(ctx, hostedArena, request, store.Reach{})
	f.must(err)
	return deployment
}

func (f *farm) deployment(version int) api.Deployment {
	f.t.Helper()
	all, err := f.host.Deployments(ctx, hostedArena)
	f.must(err)
	return all[slices.IndexFunc(all, func(d api.Deployment) bool { return d.Version == version })]
}

func (f *farm) tryCreate(request api.RoomRequest) error {
	_, err := f.host.CreateRoom(ctx, hostedArena, request)
	return err
}

// open makes a room in the region eu, and returns it once all has come to rest.
func (f *farm) openRoom(name string) api.Room {
	f.t.Helper()
	f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: name}))
	f.settle()
	return f.room(name)
}

func (f *farm) connection(name string) (api.Connection, error) {
	return f.host.Connection(ctx, ctx, hostedArena, name, 0)
}

func (f *farm) process(id string) api.Process {
	f.t.Helper()
	p, err := f.host.Process(ctx, hostedArena, id)
	f.must(err)
	return p
}

func (f *farm) processes(status string) []api.Process {
	f.t.Helper()
	page, err := f.host.Processes(ctx, hostedArena, api.ProcessesQuery{Status: status, Limit: 1000})
	f.must(err)
	return page.Processes
}

// fate returns a room's status with its end reason, or a process's with its stop reason.
func (f *farm) fate(name string) string {
	f.t.Helper()
	if !record.IsProcessID(name) {
		room := f.room(name)
		return strings.TrimSpace(fmt.Sprint(room.Status, " ", room.EndReason))
	}
	p := f.process(name)
	if p.StopReason == nil {
		return string(p.Status)
	}
	return fmt.Sprint(p.Status, " ", *p.StopReason)
}

func (f *farm) is(name, fate string) {
	f.t.Helper()
	f.equal(name, f.fate(name), fate)
}

// serve beats as the process of a room, for that placement of it.
func (f *farm) serve(room api.Room, report api.Report) api.BeatReply {
	f.t.Helper()
	report.Name, report.Session, report.Capacity = room.Name, room.Session, room.Capacity
	return f.send(api.Beat{Instance: room.Instance, Rooms: []api.Report{report}})
}

// checkHosting holds the records of hosting, their indexes and the rooms against each other.
func (w *world) checkHosting() {
	w.t.Helper()
	client := w.store.Client()
	records, index := client.HGetAll(ctx, key("hosting")).Val(), client.ZRange(ctx, key("hosting_index"), 0, -1).Val()
	entries := func(prefix string) (found []string) {
		for _, entry := range index {
			if rest, ok := strings.CutPrefix(entry, prefix); ok {
				found = append(found, rest)
			}
		}
		return found
	}
	live, inProcess := client.HGetAll(ctx, key("rooms")).Val(), map[string][]string{}
	for name, text := range live {
		instance := parseStored(text).head["instance"]
		inProcess[instance] = append(inProcess[instance], name)
		if _, twice := records["r "+name]; twice {
			w.t.Fatalf("room %s is both live and dormant", name)
		} else if instance == "" && len(entries("unplaced "+name+" ")) == 0 {
			w.t.Fatalf("room %s has no process, and waits for none", name)
		} else if _, known := records["p "+instance]; record.IsProcessID(instance) && !known {
			w.t.Fatalf("room %s is in the unknown process %s", name, instance)
		}
	}
	var ids []string
	running, dormant := 0, 0
	for field, text := range records {
		switch kind, id, _ := strings.Cut(field, " "); kind {
		case "r":
			dormant++
		case "c", "h":
			if live[id] == "" && records["r "+id] == "" {
				w.t.Fatalf("%q has no room", field)
			}
			if kind == "h" {
				w.checkStays(text, live[id])
			}
		case "l", "u":
			if process, _, _ := strings.Cut(id, " "); records["p "+process] == "" {
				w.t.Fatalf("%q has no process", field)
			}
		case "p":
			var p struct {
				Status, Machine string
				Rooms           int
				Policy          struct{ Rooms int }
			}
			w.must(json.Unmarshal([]byte(text), &p))
			ids = append(ids, id)
			w.equal("the rooms of "+id, entries("room "+id+" "), slices.Sorted(slices.Values(inProcess[id])))
			w.equal("the count of "+id, p.Rooms, len(inProcess[id]))
			if p.Status != "stopped" {
				running++
			} else if p.Rooms > 0 || len(entries("order "+p.Machine+" "+id)) > 0 {
				w.t.Fatalf("%s has stopped, and has rooms or orders: %s", id, text)
			}
			if p.Rooms > p.Policy.Rooms {
				w.t.Fatalf("%s has too many rooms: %s", id, text)
			}
		}
	}
	total := func(name string) int {
		n, _ := client.HGet(ctx, key("meta"), name).Int()
		return n
	}
	w.equal("processes", []int{total("processes"), len(entries("list 0 ")), len(entries("list "))}, []int{running, running, len(ids)})
	w.equal("dormant rooms", []int{total("suspended"), dormant}, []int{len(entries("suspended ")), len(entries("suspended ")) + len(entries("destroyed "))})
	w.equal("processes that are watched", slices.Sorted(slices.Values(client.ZRange(ctx, key("hosting_due"), 0, -1).Val())), slices.Sorted(slices.Values(ids)))
}

// checkStays checks that of a room's stays only the one in its present process has not ended.
func (w *world) checkStays(stays, liveRecord string) {
	w.t.Helper()
	var open, want []string
	for stay := range strings.SplitSeq(stays, "\x1e") {
		if words := strings.Fields(stay); len(words) == 4 {
			open = append(open, words[1:3]...)
		}
	}
	if liveRecord != "" {
		if head := parseStored(liveRecord).head; head["instance"] != "" {
			want = []string{head["session"], head["instance"]}
		}
	}
	w.equal("the assignments that have not ended", open, want)
}

func atOnce(count int, run func(i int)) {
	runs := make([]func(), count)
	for i := range runs {
		runs[i] = func() { run(i) }
	}
	together(runs...)
}
