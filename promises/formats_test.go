package promises

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
)

func TestMain(m *testing.M) {
	plain.ShimMain()
	os.Exit(m.Run())
}

// eachSample hands a test its own copy of one store's folder, from each set of samples.
func eachSample(t *testing.T, name string, test func(t *testing.T, dir string, want answers)) {
	t.Parallel()
	for _, set := range must.Get(os.ReadDir("testdata")) {
		t.Run(set.Name(), func(t *testing.T) {
			dir := t.TempDir()
			check(os.CopyFS(dir, os.DirFS(filepath.Join("testdata", set.Name(), name))))
			var want answers
			check(json.Unmarshal(must.Get(os.ReadFile(dir+"/answers.json")), &want))
			test(t, dir, want)
		})
	}
}

// answersAsBefore reads all that the sample holds, and then goes on with it.
func (f *front) answersAsBefore(want answers) {
	f.Helper()
	for path, reply := range want.Replies {
		if lack := lacks(f.ask(adminKey, "GET", path, ""), reply); lack != "" {
			f.Errorf("GET %s: %s", path, lack)
		}
	}
	const arena = "/v1/envs/dev/fleets/arena"
	for name, key := range want.Keys {
		if lack := lacks(f.ask(key, "GET", "/v1/keys/self", ""), map[string]any{"name": name}); lack != "" {
			f.Errorf("the key %s: %s", name, lack)
		}
	}
	if admitted := must.Get(f.Admit(f.Context(), "arena", "match-1", want.Ticket)); admitted.Player != "held" {
		f.Errorf("the ticket admitted %+v", admitted)
	}
	reply := f.ask(want.Keys["servers"], "POST", arena+"/heartbeat", strings.Replace(sampleBeat, `"seq": 7`, `"seq": 8`, 1))
	if lack := lacks(reply, map[string]any{"commands": []any{map[string]any{"do": "kick", "player": "cheat"}}}); lack != "" {
		f.Errorf("the next beat: %s", lack)
	}
	if seat := must.Get(f.Reserve(f.Context(), "arena", api.ReservationRequest{Players: []string{"new"}, Attributes: map[string]string{"mode": "ctf"}})); seat.Room.Name != "match-1" {
		f.Errorf("a search found %+v", seat.Room)
	}
}

func configFor(dir, url string) server.Config {
	return server.Config{DataDir: dir + "/data", KeysFile: dir + "/keys.json", RedisURL: url}
}

func TestStoredDataFolderAndKeysFileOpen(t *testing.T) {
	eachSample(t, "embedded", func(t *testing.T, dir string, want answers) {
		startFront(t, configFor(dir, ""), want.At).answersAsBefore(want)
	})
}

func TestStoredRedisOpens(t *testing.T) {
	eachSample(t, "redis", func(t *testing.T, dir string, want answers) {
		startFront(t, configFor(dir, redisWith(t, dir, want.At)), want.At).answersAsBefore(want)
	})
}

// redisWith returns the URL of a Redis that holds a folder's sample.
func redisWith(t *testing.T, dir string, at int64) string {
	url := testenv.RedisURL(t)
	s := openAt(t, url, at)
	defer s.Close()
	for line := range bytes.Lines(must.Get(os.ReadFile(dir + "/commands.jsonl"))) {
		var command []any
		check(json.Unmarshal(line, &command))
		check(s.Client().Do(t.Context(), command...).Err())
	}
	return url
}

func TestStoredExportOpens(t *testing.T) {
	eachSample(t, "redis", func(t *testing.T, dir string, want answers) {
		testenv.BothStores(t, func(t *testing.T, url string) {
			f := startFront(t, server.Config{KeysFile: dir + "/keys.json", RedisURL: url}, want.At)
			file := must.Get(os.ReadFile(dir + "/export.backup"))
			must.Get(f.Import(t.Context(), bytes.NewReader(file), int64(len(file))))
			f.answersAsBefore(want)
		})
	})
}

func TestStoredAgentFolderOpens(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the agent runs on Linux only")
	}
	eachSample(t, "embedded", func(t *testing.T, dir string, want answers) {
		swapInFiles(dir+"/agent", agentFolder, dir+"/agent")
		f := startFront(t, configFor(dir, ""), want.At)
		defer f.startAgent(dir, want.Keys["agents"]).Stop()
		var process api.Process
		testenv.Eventually(t, "the agent to report the end", func() bool {
			process = must.Get(f.Process(t.Context(), "hosted", want.Process))
			return process.Status == api.ProcessStopped
		})
		if process.ExitCode == nil || *process.ExitCode != 7 || len(must.Get(f.Machines(t.Context()))) != 1 {
			t.Errorf("got %+v", process)
		}
		log := must.Get(f.Logs(t.Context(), "hosted", want.Process, api.LogsQuery{}))
		defer log.Close()
		if text := must.Get(io.ReadAll(log)); !bytes.Contains(text, []byte("the sample's game starts")) {
			t.Errorf("its log has %q", text)
		}
	})
}

func (f *front) startAgent(dir, key string) *agent.Agent {
	return must.Get(agent.Start(f.Context(), agent.Config{
		URL: f.server.URL, Key: key, DataDir: dir + "/agent", Region: "eu", Ports: "8900-8909", PingListen: "off",
		CPU: 2, MemoryMB: 1000, Log: zerolog.Nop(),
	}))
}

func TestStoredLoadReportOpens(t *testing.T) {
	for _, set := range must.Get(os.ReadDir("testdata")) {
		file := must.Get(os.ReadFile(filepath.Join("testdata", set.Name(), "load.json")))
		var again bytes.Buffer
		check(must.Get(result.Read(bytes.NewReader(file))).WriteJSON(&again))
		var got, want map[string]any
		check(json.Unmarshal(again.Bytes(), &got))
		check(json.Unmarshal(file, &want))
		if delete(want, "version"); lacks(got, want) != "" {
			t.Errorf("%s: %s", set.Name(), lacks(got, want))
		}
	}
}
