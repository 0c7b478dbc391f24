//go:build linux

package sdk

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// blocks returns the code of one kind in a page of the manual.
func blocks(page, kind string) (found []string) {
	text := string(must.Get(os.ReadFile("../../docs/" + page)))
	for _, block := range regexp.MustCompile("(?s)```"+kind+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		found = append(found, block[1])
	}
	return found
}

// follow runs a page's commands in a folder, as an admin.
func (s *studio) follow(dir, commands string) {
	s.t.Helper()
	s.set(api.FleetUpdate{Defaults: []string{"beat_interval_ms"}}) // a trial ends with a beat
	must.Do(s.t, run(dir, []string{"USHER_URL=" + s.url, "USHER_KEY=" + adminKey, "PATH=" + binaries + ":" + os.Getenv("PATH")}, "sh", "-ec", commands))
}

func TestGodotPageIsHostedAdmitsATicketAndObeysAKick(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("godot3-server"); err != nil {
		testenv.Missing(t, "godot3-server", err)
	}
	s := newStudio(t, nil)
	s.startAgent()
	must.Do(t, os.CopyFS(s.dir+"/game", os.DirFS("../../sdk/godot")))
	for name, kind := range map[string]string{"project.godot": "ini", "main.tscn": "tscn", "main.gd": "gdscript"} {
		must.Do(t, os.WriteFile(s.dir+"/game/"+name, []byte(blocks("godot.md", kind)[0]), 0o644))
	}
	s.follow(s.dir, strings.ReplaceAll(blocks("godot.md", "sh")[0], "arena/first", "arena/match"))
	where := must.Get(s.admin.Connection(s.ctx, fleet, "match", time.Minute))
	address := fmt.Sprint(where.Host, ":", where.Port)

	want(t, "the answer to a made-up ticket", s.knock(address, "nonsense").answer, "")
	old := s.knock(address, s.ticket("Zoë"))
	want(t, "the answer", old.answer, "welcome Zoë")
	room := s.awaitInside("Zoë")
	again := s.knock(address, s.ticket("Zoë"))
	old.Close()
	bo := s.knock(address, s.ticket("bo"))
	s.awaitInside("Zoë", "bo")

	must.Do(t, s.admin.KickPlayer(s.ctx, fleet, "match", "Zoë"))
	again.awaitHangUp()
	s.awaitInside("bo")
	bo.say("win")
	want(t, "the result", string(s.awaitEnd(room.Session).Result), `{"winner":"bo"}`)
}

func TestNodePagePlaysAMatch(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		s.startAgent()
		project, code := s.dir+"/game", blocks("node.md", "js")
		must.Do(t, os.CopyFS(project+"/node_modules/@usher-rooms", os.DirFS(filepath.Dir(s.command[1])+"/node_modules/@usher-rooms")))
		must.Do(t, os.WriteFile(project+"/server.mjs", []byte(code[0]), 0o644))
		must.Do(t, os.WriteFile(project+"/matchmaker.mjs", []byte(code[1]), 0o644))
		s.follow(project, blocks("node.md", "sh")[1])
		matchmaker := s.Start([]string{"USHER_URL=" + s.url, "USHER_KEY=" + s.key(api.RoleMatchmaker)}, s.command[0], project+"/matchmaker.mjs")
		given := strings.Fields(matchmaker.Await(`\S+:\d+ \S+`))
		want(t, "the answer", s.knock(given[0], given[1]).answer, "welcome ada")
	}, "node")
}

func TestTypeScriptClientReservesThroughALostReplyAndVerifiesAWebhook(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
		s.external()
		var lost atomic.Pointer[api.Reservation]
		s.meddle.Store(new(meddler(func(w http.ResponseWriter, r *http.Request, usher http.Handler) {
			if !strings.HasSuffix(r.URL.Path, "/reservations") || r.Header.Get("Idempotency-Key") == "party-1" {
				usher.ServeHTTP(w, r)
				return
			}
			reply, seats := httptest.NewRecorder(), new(api.Reservation)
			usher.ServeHTTP(reply, r)
			if json.Unmarshal(reply.Body.Bytes(), seats); lost.CompareAndSwap(nil, seats) {
				panic(http.ErrAbortHandler)
			} else if seats.ID != "" && seats.ID != lost.Load().ID {
				t.Error("the second try made another reservation")
			}
			w.WriteHeader(reply.Code)
			w.Write(reply.Body.Bytes())
		})))
		p := s.Start([]string{"USHER_URL=" + s.proxy.URL, "USHER_KEY=" + adminKey, "SECRET=" + secret}, s.command[0], filepath.Dir(s.command[1])+"/matchmaker.js")
		s.set(api.FleetUpdate{Webhook: &api.Webhook{URL: "http://127.0.0.1:" + p.Await(`receiving (\d+)`), Secret: secret}})
		must.Do(t, p.Cmd.Process.Signal(syscall.SIGUSR2))
		p.Await(`event room.removed "closed"`)
	}, "node")
}

func TestEachFileOfTheUnityPackageHasItsOwnID(t *testing.T) {
	owners := map[string]string{}
	for _, name := range append(must.Get(filepath.Glob("../../sdk/csharp/Runtime/*")), "../../sdk/csharp/Runtime", "../../sdk/csharp/package.json") {
		if strings.HasSuffix(name, ".meta") {
			continue
		}
		meta, _ := os.ReadFile(name + ".meta")
		id := regexp.MustCompile(`(?m)^guid: [0-9a-f]{32}$`).FindString(string(meta))
		if id == "" || owners[id] != "" {
			t.Errorf("Unity would pass over %s: it needs a .meta file with a guid of its own", name)
		}
		owners[id] = name
		// IL2CPP strips what only these reach.
		if text, _ := os.ReadFile(name); regexp.MustCompile(`Reflection|Activator|GetType\(|typeof\(|\bdynamic\b|Linq\.Expressions|Serializ`).Match(text) {
			t.Errorf("%s uses reflection", name)
		}
	}
}
