//go:build linux

package hosting

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// newEmbeddedStudio is [newStudio] on the embedded store, with a data folder.
func newEmbeddedStudio(t *testing.T) *studio {
	t.Helper()
	t.Parallel()
	s := &studio{t: t, ctx: context.WithoutCancel(t.Context()), dir: t.TempDir()}
	s.Programs = harness.NewPrograms(t)
	s.writeKeysFile()
	s.restartEmbedded()
	s.set(api.FleetUpdate{StaleAfterMS: ms(never), RemoveAfterMS: ms(never), HoldMS: ms(never), AdmitMS: ms(never)})
	return s
}

func (s *studio) serveEmbedded(flags ...string) *harness.Program {
	return s.Start([]string{"USHER_ADMIN_KEY=" + adminKey}, binary("usher"), append([]string{
		"serve", "--listen", "127.0.0.1:0", "--hathora-env", "dev",
		"--keys-file", filepath.Join(s.dir, "keys.json"), "--data-dir", filepath.Join(s.dir, "serve"),
	}, flags...)...)
}

// restartEmbedded kills usher, if it runs, and starts another on its data folder and a new port.
func (s *studio) restartEmbedded() {
	s.t.Helper()
	if s.frontEnd != nil {
		s.serve.Kill()
	}
	s.frontEnd = &frontEnd{serve: s.serveEmbedded()}
	s.url = s.serve.Await(`"url":"(http://[^"]+)"`)
	s.admin = s.client(s.url, adminKey)
}

func (s *studio) journalPath() string { return filepath.Join(s.dir, "serve", "store", "journal") }

func (s *studio) journal() []byte {
	data, err := os.ReadFile(s.journalPath())
	must.Do(s.t, err)
	return data
}

// ask makes one request as the admin, with no retry.
func (s *studio) ask(method, path, body string) (status int, reply string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.ctx, method, s.url+path, strings.NewReader(body))
	must.Do(s.t, err)
	request.Header.Set("Authorization", "Bearer "+adminKey)
	response, err := http.DefaultClient.Do(request)
	must.Do(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must.Do(s.t, err)
	return response.StatusCode, string(text)
}

func (s *studio) beatOwn(room string, players ...string) api.BeatReply {
	s.t.Helper()
	reply, err := s.admin.Beat(s.ctx, fleet, api.Beat{Instance: "own", Rooms: []api.Report{{Name: room, Capacity: 1000, Players: players}}})
	must.Do(s.t, err)
	return reply
}

func TestEveryKindOfEmbeddedStateOutlastsAKill(t *testing.T) {
	s := newEmbeddedStudio(t)
	s.set(api.FleetUpdate{BeatIntervalMS: ms(200)})
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game()})
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Name: "table", Config: json.RawMessage(`[7]`)})
	must.Do(t, err)
	process := s.connect("table").Instance
	must.Do(t, s.admin.SuspendRoom(s.ctx, fleet, "table"))
	s.awaitStop(process, api.StopEmpty)
	a.awaitGone(process)
	a.Kill()
	s.agents = nil // it has left nothing, and could not find the next usher

	kept, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "kept", Role: api.RoleViewer})
	must.Do(t, err)
	revoked, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "revoked", Role: api.RoleViewer})
	must.Do(t, err)
	must.Do(t, s.admin.RevokeKey(s.ctx, revoked.ID))
	if status, reply := s.ask("POST", "/apps/v2/apps", `{"appName":"chess","authConfiguration":{"anonymous":{}}}`); status != 201 {
		t.Fatal(reply)
	}
	s.beatOwn("match", "mallory")
	must.Do(t, s.admin.RemovePlayer(s.ctx, fleet, "match", "mallory"))
	ticket := s.ticket("match", "ann")

	// The checks themselves use the keys.
	ownUse := regexp.MustCompile(`,"last_used_at":"[^"]+"`)
	state := func() map[string]string {
		answers := map[string]string{"events": show(s.events())}
		for _, path := range []string{"/v1/keys", "/apps/v2/apps", "/v1/envs/dev/audit", "/v1/envs/dev/fleets/guess", "/v1/envs/dev/fleets/guess/deployments"} {
			status, reply := s.ask("GET", path, "")
			if answers[path] = ownUse.ReplaceAllString(reply, ""); status != 200 {
				t.Fatal(path, reply)
			}
		}
		return answers
	}
	before := state()
	// The first start reads the journal, and the second the snapshot of a clean stop.
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		must.Do(t, s.serve.Cmd.Process.Signal(signal))
		s.serve.Wait()
		s.restartEmbedded()
		for what, answer := range state() {
			if answer != before[what] {
				t.Errorf("after %v, %s is\n%s\nand was\n%s", signal, what, answer, before[what])
			}
		}
		if room := s.room("table"); room.Status != api.StatusSuspended || string(room.Config) != "[7]" {
			t.Errorf("the suspended room is %s", show(room))
		}
		if commands := show(s.beatOwn("match", "mallory").Commands); !strings.Contains(commands, "mallory") {
			t.Errorf("the removed player is not kicked: %s", commands)
		}
		_, err = s.client(s.url, kept.Key).Fleets(s.ctx)
		must.Do(t, err)
		_, err = s.client(s.url, revoked.Key).Fleets(s.ctx)
		wantRefusal(t, err, api.ErrUnauthorized, "")
		// It gives the clean stop something to write.
		s.ask("POST", "/v1/envs/other/fleets/other/heartbeat", `{"instance":"own","rooms":[{"name":"a","capacity":1}]}`)
	}
	_, err = s.admin.Admit(s.ctx, fleet, "match", ticket)
	must.Do(t, err)
}

func TestEveryAnsweredChangeOutlastsKillsUnderLoad(t *testing.T) {
	const kills, writers, perRound = 6, 4, 40
	s := newEmbeddedStudio(t)
	var mu sync.Mutex
	var keys, holders []string
	for round := range kills {
		room := fmt.Sprint("room-", round)
		s.beatOwn(room)
		ctx, cancel := context.WithCancel(s.ctx)
		var answered atomic.Int64
		var running sync.WaitGroup
		for writer := range writers {
			running.Go(func() {
				for i := 0; i < 200 && ctx.Err() == nil; i++ {
					name, list := fmt.Sprint("n", round, "-", writer, "-", i), &holders
					var err error
					if writer == 0 {
						_, err = s.admin.CreateKey(ctx, api.KeyRequest{Name: name, Role: api.RoleViewer})
						list = &keys
					} else {
						_, err = s.admin.Reserve(ctx, fleet, api.ReservationRequest{Room: room, Players: []string{name}})
					}
					if err == nil {
						mu.Lock()
						*list = append(*list, name)
						mu.Unlock()
						answered.Add(1)
					}
				}
			})
		}
		testenv.Eventually(t, "some answers", func() bool { return answered.Load() >= perRound })
		s.serve.Kill()
		cancel()
		running.Wait()
		s.restartEmbedded()
	}

	found := map[string]bool{}
	stored, err := s.admin.Keys(s.ctx)
	must.Do(t, err)
	for _, key := range stored {
		found[key.Name] = true
	}
	for _, name := range holders {
		player, err := s.admin.Player(s.ctx, name)
		found[name] = err == nil && len(player.Seats) == 1
	}
	t.Logf("%d keys and %d reservations were answered", len(keys), len(holders))
	if lost := slices.DeleteFunc(append(keys, holders...), func(name string) bool { return found[name] }); len(lost) > 0 {
		t.Errorf("lost: %v", lost)
	}
}

func TestUnchangedBeatsWriteNothingAndAKillRemovesNoRoom(t *testing.T) {
	const window = 3 * time.Second
	s := newEmbeddedStudio(t)
	s.set(api.FleetUpdate{BeatIntervalMS: ms(200), StaleAfterMS: ms(window.Milliseconds()), RemoveAfterMS: ms(window.Milliseconds() + 200), LostAfterMS: ms(200)})
	// The file must stay as it is until the last beat in it is too old to keep the room.
	var last []byte
	var since time.Time
	testenv.Eventually(t, "a time without writes", func() bool {
		s.beatOwn("match")
		if now := s.journal(); !bytes.Equal(now, last) {
			last, since = now, time.Now()
		}
		return time.Since(since) > window+time.Second
	})
	for _, write := range []string{"none", "one that takes the clocks along"} {
		session := s.room("match").Session
		s.restartEmbedded()
		if room := s.room("match"); room.Session != session {
			t.Errorf("with %s, the room is %s", write, show(room))
		}
		s.beatOwn("match")
		s.set(api.FleetUpdate{HoldMS: ms(1000)})
	}
}

func TestDiskThatTakesNoWriteGives503UntilItDoes(t *testing.T) {
	s := newEmbeddedStudio(t)
	limitFiles := func(size uint64) {
		must.Do(t, unix.Prlimit(s.serve.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	const path = "/v1/envs/dev/fleets/guess"
	holdIs := func(want int) bool {
		_, reply := s.ask("GET", path, "")
		return strings.Contains(reply, fmt.Sprintf(`"hold_ms":%d,`, want))
	}
	refuse := func(hold int) {
		limitFiles(1)
		for _, request := range [][3]string{{"PATCH", path, fmt.Sprintf(`{"hold_ms":%d}`, hold)}, {"GET", path}} {
			if status, reply := s.ask(request[0], request[1], request[2]); status != 503 || !strings.Contains(reply, "--data-dir: file too large") {
				t.Errorf("%v: %d %s", request, status, reply)
			}
		}
		if status, _ := s.ask("GET", "/readyz", ""); status != 503 {
			t.Error("usher says that it is ready")
		}
	}
	refuse(1111)
	s.restartEmbedded()
	if !holdIs(never) {
		t.Error("the last answered setting is lost")
	}

	refuse(2222)
	limitFiles(unix.RLIM_INFINITY)
	testenv.Eventually(t, "the store to mend", func() bool { return holdIs(2222) })
	s.restartEmbedded()
	if !holdIs(2222) {
		t.Error("usher had shown a setting that the disk lacked")
	}
}

func TestDataFolderInUseOrDamagedIsRefusedAndKept(t *testing.T) {
	s := newEmbeddedStudio(t)
	s.serve.Await("keeps its data in " + s.dir)
	refuses := func(words string) {
		t.Helper()
		before := s.journal()
		if output, code := s.serveEmbedded().Wait(); code == 0 || !strings.Contains(output, words) || !bytes.HasPrefix(s.journal(), before) {
			t.Errorf("want %q and the file as it was; it exited with %d:\n%s", words, code, output)
		}
	}
	refuses("is in use by another usher")

	// Front ends on Redis take no lock, and leave the data alone.
	redis := testenv.Redis(t).URL()
	for range 2 {
		s.serveEmbedded("--redis", redis).Await("usher export")
	}

	s.serve.Kill()
	data := s.journal()
	data[len(data)/2] ^= 1
	must.Do(t, os.WriteFile(s.journalPath(), data, 0o600))
	refuses(s.journalPath() + " is damaged")
}
