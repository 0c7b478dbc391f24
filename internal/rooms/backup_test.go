package rooms

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/server/backup"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// backups returns those of a world on Redis, which call between after each script.
func (w *world) backups(t *testing.T, between func(script string)) *backup.Backups {
	s, err := store.Open(ctx, store.Options{
		URL: w.url, Clock: func() time.Time { return time.UnixMilli(w.now.Load()) },
		Observe: func(script string, _ time.Duration) { between(script) },
	})
	w.must(err)
	files, err := builds.Open(t.TempDir())
	w.must(err)
	t.Cleanup(func() { s.Close() })
	return backup.New(s, hosting.New(s, pool.New(s), files), files)
}

func meanwhileNothing(string) {}

func (w *world) export(b *backup.Backups) []byte {
	var file bytes.Buffer
	w.must(b.Export(ctx, &file))
	return file.Bytes()
}

func (w *world) load(b *backup.Backups, file []byte) {
	w.t.Helper()
	_, err := b.Import(ctx, store.Caller{Actor: "ops"}, bytes.NewReader(file))
	w.must(err)
	w.checkIndexes()
}

func (w *world) empty() { w.must(w.store.Client().FlushAll(ctx).Err()) }

// busyFarm has hosted rooms a, b and c, of which c is suspended, and some external ones.
func busyFarm(t *testing.T, external int) *farm {
	t.Parallel()
	f := newFarm(newWorld(t, testenv.Redis(t).URL()))
	f.addAgent("one", "eu", 10)
	f.deploy(api.DeploymentRequest{RoomsPerProcess: new(2), IdleTimeoutMS: ms(0), StopGraceMS: ms(time.Second), OnCrash: "suspend"})
	f.openRoom("c")
	f.must(f.host.SuspendRoom(ctx, hostedArena, "c"))
	f.openRoom("a")
	f.openRoom("b")
	beat := api.Beat{Instance: "pod", Region: "eu"}
	for i := range external {
		beat.Rooms = append(beat.Rooms, api.Report{Name: fmt.Sprint("e", i), Session: "s", Capacity: 4, Players: []string{"all", fmt.Sprint("p", i)}})
	}
	f.send(beat)
	return f
}

func TestImportedRoomsGetAFullWindowAndMatchesGoOnIfTheirAgentComes(t *testing.T) {
	f := busyFarm(t, 1)
	b, process := f.backups(t, meanwhileNothing), f.room("a").Instance
	file := f.export(b)
	f.outage(time.Hour)
	for agentComes, fate := range map[bool]string{true: "active", false: "suspended"} {
		f.empty()
		f.load(b, file)
		f.agents[0].away = true
		f.sweep()
		f.run(25 * time.Second)
		f.equal("the silent room", f.room("e0").Heartbeat, api.HeartbeatStale)
		f.is(process, "running")
		f.agents[0].away = !agentComes
		f.settle()
		f.run(lostAfter - 30*time.Second)
		f.is("a", "active")
		f.run(10 * time.Second)
		f.is("a", fate)
		f.is("c", "suspended")
		_, err := f.Room(ctx, arena, "e0")
		f.refused(err, api.ErrRoomNotFound)
		f.checkIndexes()
	}
}

func TestNoRoomIsLostThatMovesWhileItIsExported(t *testing.T) {
	f := busyFarm(t, 0)
	// Redis scans a hash in pages only when it is large.
	names := []string{"a", "b", "c"}
	for i := range 60 {
		names = append(names, fmt.Sprint("r", i))
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: names[3+i], Config: bytes.Repeat([]byte("1"), 100)}))
		f.must(f.host.SuspendRoom(ctx, hostedArena, names[3+i]))
	}
	awake, turn := names[:2], 0
	file := f.export(f.backups(t, func(script string) {
		if script != "export_scan" && script != "export_records" {
			return
		}
		for _, name := range awake {
			f.must(f.host.SuspendRoom(ctx, hostedArena, name))
		}
		f.run(2 * time.Second)
		turn++
		awake = names[turn*7%56:][:7]
		for _, name := range awake {
			_, err := f.connection(name)
			f.must(err)
		}
		f.settle()
	}))
	f.empty()
	f.load(f.backups(t, meanwhileNothing), file)
	f.settle()
	for _, name := range names {
		if fate := f.fate(name); strings.HasPrefix(fate, "destroyed") {
			t.Errorf("%s is %s", name, fate)
		}
	}
	f.checkIndexes()
}

func TestImportThatWasInterruptedAnywhereIsCompletedByAnother(t *testing.T) {
	f := busyFarm(t, 250)
	f.must(failure(f.pool.Drain(ctx, "one", store.Reach{}, &api.MachineDrain{})))
	_, err := f.UpdateFleet(ctx, Fleet{Env: "dev", Name: "kart"}, api.FleetUpdate{MaxRooms: new(int64(5))})
	f.must(err)
	left, interrupt := -1, func() {}
	b := f.backups(t, func(string) {
		if left--; left == 0 {
			interrupt()
		}
	})
	file := f.export(b)
	state := func() map[string]int64 {
		sizes := f.sizes()
		for _, name := range []string{key("events"), key("audit"), "usher:{dev/kart}:audit"} {
			sizes[name] = f.store.Client().XLen(ctx, name).Val()
		}
		delete(sizes, "usher:{global}:kept")
		delete(sizes, "usher:{global}:kept_until")
		return sizes
	}
	f.empty()
	f.load(b, file)
	want := state()

	for calls := 1; ; calls++ {
		f.empty()
		running, cancel := context.WithCancel(ctx)
		left, interrupt = calls, cancel
		_, err := b.Import(running, store.Caller{Actor: "ops"}, bytes.NewReader(file))
		if cancel(); err == nil {
			f.equal("whether there were calls to interrupt", calls > 15, true)
			return
		}
		// The reaper leaves alone what is half there.
		if f.store.Client().HExists(ctx, key("meta"), "import_until").Val() {
			f.sweep()
			f.pass(time.Millisecond)
		}
		f.load(b, file)
		f.equal(fmt.Sprint("the store after ", calls, " calls"), state(), want)
	}
}

func TestLongAuditLogsAreMergedInOrder(t *testing.T) {
	t.Parallel()
	w, log := newWorld(t, testenv.Redis(t).URL()), "usher:{global}:audit"
	b := w.backups(t, meanwhileNothing)
	write := func(first, step int) {
		for i := range 1200 {
			w.must(w.store.Client().Do(ctx, "XADD", log, fmt.Sprint(first+i*step, "-0"), "action", "x").Err())
		}
	}
	write(1000, 2)
	file := w.export(b)
	w.empty()
	write(1, 4)
	w.load(b, file)
	w.equal("the entries, with that of the import", w.store.Client().XLen(ctx, log).Val(), int64(2401))
	w.equal("what is left over", w.store.Client().Exists(ctx, "usher:{global}:merged_audit").Val(), int64(0))
}
