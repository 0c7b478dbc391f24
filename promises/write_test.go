package promises

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const sampleBeat = `{"instance": "pod-1", "region": "eu", "seq": 7, "rooms": [
	{"name": "match-1", "session": "s1", "capacity": 8, "players": ["ada", "zoë", "cheat"], "studio_state": "lobby",
	 "attributes": {"mode": "ctf"}, "connect": {"host": "203.0.113.7", "port": 7777, "transport": "udp"}},
	{"name": "match-2", "session": "s2", "capacity": 4, "players": ["ada"], "private": true},
	{"name": "match-3", "session": "s3", "capacity": 4, "player_count": 2},
	{"name": "match-4", "session": "s4", "capacity": 2}]}`

// TestWriteSamples adds a set, for a release that changes a format. It never touches one that exists.
func TestWriteSamples(t *testing.T) {
	name := os.Getenv("USHER_TEST_SAMPLES")
	if name == "" {
		t.Skip("USHER_TEST_SAMPLES=NAME writes testdata/NAME")
	}
	set, programs := filepath.Join("testdata", name), t.TempDir()
	check(os.Mkdir(set, 0o755))
	check(exec.Command("go", "build", "-o", programs, module+"cmd/examplegame").Run())
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	for kind, url := range map[string]string{"embedded": "", "redis": testenv.Standalone(t).URL()} {
		dir := t.TempDir()
		writeSample(t, dir, url)
		check(os.CopyFS(filepath.Join(set, kind), os.DirFS(dir)))
	}

	options := loadtest.Defaults(loadtest.Rush)
	options.URL, options.Key = startFront(t, server.Config{}, 0).server.URL, adminKey
	options.Rooms, options.Reservations, options.Duration, options.Interval = 40, 10, 2*time.Second, time.Second
	var report bytes.Buffer
	check(must.Get(loadtest.Run(t.Context(), options)).WriteJSON(&report))
	check(os.WriteFile(filepath.Join(set, "load.json"), report.Bytes(), 0o644))
}

func writeSample(t *testing.T, dir, url string) {
	want := answers{Replies: map[string]any{}, Keys: map[string]string{
		"agents": must.Get(auth.AddToFile(dir+"/keys.json", api.KeyRequest{Name: "agents", Role: api.RoleAgent})),
	}}
	check(os.Mkdir(dir+"/data", 0o755))
	f := startFront(t, configFor(dir, url), 0)
	paths := slices.Concat(f.host(dir, &want), f.play(&want), f.useHathora())

	want.At = time.Now().UnixMilli()
	f.stoppedAt.Store(want.At)
	for _, path := range paths {
		want.Replies[path] = f.ask(adminKey, "GET", path, "")
	}
	check(os.WriteFile(dir+"/answers.json", must.Get(json.MarshalIndent(want, "", " ")), 0o644))
	if url != "" {
		export := must.Get(f.Export(t.Context()))
		check(os.WriteFile(dir+"/export.backup", must.Get(io.ReadAll(export)), 0o644))
		export.Close()
	}
	f.stop()
	if url != "" {
		check(os.WriteFile(dir+"/commands.jsonl", dump(t, url, want.At), 0o644))
		check(os.RemoveAll(dir + "/agent"))
	} else {
		swapInFiles(dir+"/agent", dir+"/agent", agentFolder)
		// A named pipe holds no data, and git cannot keep one.
		check(os.Remove(filepath.Join(dir, "agent/processes", want.Process, "stop.v1")))
	}
}

// play fills a fleet of external rooms, and returns the paths that show them.
func (f *front) play(want *answers) []string {
	const arena = "/v1/envs/dev/fleets/arena"
	ctx := f.Context()
	want.Keys["servers"] = must.Get(f.CreateKey(ctx, api.KeyRequest{Name: "servers", Role: api.RoleServer, Env: "dev", Fleet: "arena"})).Key
	f.ask(adminKey, "PATCH", arena, `{"hold_ms": 60000, "reconnect_ms": 9000, "max_rooms": 50}`)
	f.ask(adminKey, "POST", arena+"/heartbeat", sampleBeat)
	f.ask(adminKey, "POST", arena+"/heartbeat", `{"instance": "pod-2", "rooms": [{"name": "over", "session": "s5", "capacity": 2},
		{"name": "over", "session": "s5", "phase": "ended", "result": {"winner": "ada"}}]}`)
	seats := must.Get(f.Reserve(ctx, "arena", api.ReservationRequest{Room: "match-1", Players: []string{"held", "admitted"}}))
	want.Ticket = seats.Tickets[0].Ticket
	must.Get(f.Admit(ctx, "arena", "match-1", seats.Tickets[1].Ticket))
	check(f.RemovePlayer(ctx, "arena", "match-1", "cheat"))
	f.ask(adminKey, "POST", arena+"/rooms/match-3/drain", `{"closes_in_ms": 600000}`)
	f.ask(adminKey, "POST", arena+"/drain", `{"instance": "pod-9"}`)
	// Nothing happens after this, so nothing is sent.
	f.ask(adminKey, "PATCH", "/v1/envs/prod/fleets/quiet", `{"webhook": {"url": "https://hooks.example/usher", "secret": "the sample's secret"}}`)
	return []string{
		arena, arena + "/rooms/match-1", arena + "/rooms/match-2", arena + "/rooms/match-3", arena + "/free-rooms", arena + "/events",
		"/v1/envs/prod/fleets/quiet", "/v1/envs", "/v1/envs/dev/players/ada", "/v1/envs/dev/audit", "/v1/keys",
	}
}

// host leaves a suspended room, a destroyed one, and one whose process has exited while its agent was away.
func (f *front) host(dir string, want *answers) []string {
	const fleet, script = "/v1/envs/dev/fleets/hosted", "#!/bin/sh\necho \"the sample's game starts\"\nexamplegame --no-sdk --matches 1\nexit 7\n"
	ctx, machine := f.Context(), f.startAgent(dir, want.Keys["agents"])
	var upload bytes.Buffer
	files := tar.NewWriter(&upload)
	check(files.WriteHeader(&tar.Header{Name: "start", Mode: 0o755, Size: int64(len(script))}))
	must.Get(io.WriteString(files, script))
	check(files.Close())
	build := must.Get(f.UploadBuild(ctx, "hosted", &upload, int64(upload.Len()))).ID
	f.ask(adminKey, "POST", fleet+"/deployments", `{"build": "`+build+`", "command": ["./start"], "env": {"MAP_POOL": "ranked"}, "labels": {"commit": "abc"}}`)
	testenv.Eventually(f, "the machine", func() bool { return len(must.Get(f.Machines(ctx))) == 1 })
	var last api.Connection
	for _, name := range []string{"asleep", "gone", "live"} {
		f.ask(adminKey, "POST", fleet+"/rooms", `{"name": "`+name+`", "region": "eu", "config": {"map": "dust"}}`)
		last = must.Get(f.Connection(ctx, "hosted", name, time.Minute))
	}
	check(f.SuspendRoom(ctx, "hosted", "asleep"))
	check(f.DeleteRoom(ctx, "hosted", "gone"))
	testenv.Eventually(f, "two processes to stop", func() bool {
		return len(must.Get(f.ProcessPage(ctx, "hosted", api.ProcessesQuery{Status: "stopped"})).Processes) == 2
	})
	want.Process = must.Get(f.Room(ctx, "hosted", "live")).Instance
	machine.Stop()
	player := exec.Command("examplegame", "--play", fmt.Sprintf("%s:%d", last.Host, last.Port))
	player.Stdin = strings.NewReader("end\n")
	check(player.Run())
	testenv.Eventually(f, "the exit", func() bool {
		return len(must.Get(filepath.Glob(filepath.Join(dir, "agent/processes", want.Process, "exit.json")))) == 1
	})
	return []string{
		fleet, fleet + "/deployments", fleet + "/builds/" + build, fleet + "/processes", fleet + "/events", "/v1/machines",
		fleet + "/rooms/asleep", fleet + "/rooms/asleep/placements", fleet + "/rooms/gone", fleet + "/rooms/live",
	}
}

func (f *front) useHathora() []string {
	f.ask(adminKey, "POST", "/apps/v2/apps", `{"appName": "sample", "authConfiguration": {"anonymous": {}}, "appId": "app-sample"}`)
	token := f.ask("", "POST", "/auth/v1/app-sample/login/anonymous", "").(map[string]any)["token"].(string)
	f.ask(token, "POST", "/lobby/v3/app-sample/create?roomId=den", `{"visibility": "local", "region": "Seattle", "roomConfig": "{}"}`)
	f.ask(adminKey, "POST", "/builds/v3/builds", `{"buildSizeInBytes": 100, "buildTag": "first"}`)
	return []string{"/apps/v2/apps/app-sample", "/lobby/v3/app-sample/info/roomid/den", "/builds/v3/builds"}
}

// dump returns the commands that make what Redis holds. Unlike Redis's own files, they suit any server and can be read.
func dump(t *testing.T, url string, at int64) []byte {
	s := openAt(t, url, at)
	defer s.Close()
	ctx, redis, lines := t.Context(), s.Client(), new(bytes.Buffer)
	write := func(command ...any) { check(json.NewEncoder(lines).Encode(command)) }
	for _, key := range slices.Sorted(slices.Values(must.Get(redis.Keys(ctx, "*").Result()))) {
		switch kind := must.Get(redis.Type(ctx, key).Result()); kind {
		case "string":
			write("SET", key, must.Get(redis.Get(ctx, key).Result()))
		case "set":
			for _, member := range must.Get(redis.SMembers(ctx, key).Result()) {
				write("SADD", key, member)
			}
		case "hash":
			fields := must.Get(redis.HGetAll(ctx, key).Result())
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				write("HSET", key, field, fields[field])
			}
		case "zset":
			for _, member := range must.Get(redis.ZRangeWithScores(ctx, key, 0, -1).Result()) {
				write("ZADD", key, fmt.Sprintf("%.0f", member.Score), member.Member)
			}
		case "list":
			for _, item := range must.Get(redis.LRange(ctx, key, 0, -1).Result()) {
				write("RPUSH", key, item)
			}
		case "stream":
			for _, entry := range must.Get(redis.Do(ctx, "XRANGE", key, "-", "+").Slice()) {
				write(append([]any{"XADD", key, entry.([]any)[0]}, entry.([]any)[1].([]any)...)...)
			}
		default:
			t.Fatalf("%s is a %s, which a sample cannot hold yet", key, kind)
		}
	}
	return lines.Bytes()
}
