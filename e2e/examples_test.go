//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func startLocalGame(t *testing.T, env []string, args ...string) (game *process, address string) {
	game = start(t, append(env, "PORT=0"), "examplegame", append([]string{"--bind", "127.0.0.1"}, args...)...)
	return game, "127.0.0.1:" + game.await(`port (\d+),`)
}

func TestGamePlaysWithoutUsher(t *testing.T) {
	for _, sdk := range []string{"--no-sdk=false", "--no-sdk"} {
		overBothTransports(t, func(t *testing.T, transport string) {
			game, address := startLocalGame(t, nil, sdk, "--capacity", "2", "--matches", "1")
			ada := join(t, transport, address, "ada", "welcome ada")
			game.await(`("ada" joined)`)
			if sdk == "--no-sdk" {
				join(t, transport, address, "ada", "refused name_taken")
			}
			bob := join(t, transport, address, "bob", "welcome bob")
			join(t, transport, address, "eve", "refused room_full")
			fmt.Fprintln(bob.conn, "quit")
			ada.await("left bob")
			eve := join(t, transport, address, "eve", "welcome eve")
			ada.win()
			eve.await("winner ada")
			game.awaitCleanExit()
		})
	}
}

func TestGameWithItsSDKOffIgnoresUsherAndItsClientPlaysIt(t *testing.T) {
	usher := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the game called %s", r.URL) }))
	defer usher.Close()
	overBothTransports(t, func(t *testing.T, transport string) {
		game, address := startLocalGame(t, []string{"USHER_URL=" + usher.URL, "USHER_KEY=k"}, "--no-sdk")
		play := func(name, input string) (string, error) {
			client := exec.Command(filepath.Join(binaries, "examplegame"), "--play", address, "--transport", transport, "--join", name)
			client.Stdin = strings.NewReader(input)
			out, err := client.CombinedOutput()
			return string(out), err
		}
		if out, err := play("ada", "guess 0\nend\n"); err != nil || out != "welcome ada: guess a number from 1 to 100\nhigher than 0, ada\nbye match over\n" {
			t.Fatalf("got %q, %v", out, err)
		}
		if out, err := play("ada", ""); err != nil || !strings.HasSuffix(out, "bye quit\n") {
			t.Fatalf("got %q, %v", out, err)
		}
		if out, err := play("", ""); err == nil || !strings.Contains(out, "refused name_invalid") {
			t.Fatalf("got %q, %v", out, err)
		}
		game.Process.Signal(syscall.SIGTERM)
		game.awaitCleanExit()
	})
}

func TestHostedGamePlaysAMatchInEachRoomOfItsFile(t *testing.T) {
	var last sync.Map // a room's last phase and result, by name
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/envs/dev/fleets/guess/rooms/{room}/admit", func(w http.ResponseWriter, r *http.Request) {
		json.NewEncoder(w).Encode(api.Admission{Player: "of-" + r.PathValue("room")})
	})
	file := filepath.Join(t.TempDir(), "rooms.json")
	routes.HandleFunc("POST /v1/envs/dev/fleets/guess/heartbeat", func(w http.ResponseWriter, r *http.Request) {
		var beat api.Beat
		var reply api.BeatReply
		json.NewDecoder(r.Body).Decode(&beat)
		listed, _ := os.ReadFile(file)
		for _, report := range beat.Rooms {
			last.Store(report.Name, string(report.Phase)+string(report.Result))
			if !strings.Contains(string(listed), `"`+report.Name+`"`) {
				reply.Commands = append(reply.Commands, api.Command{Room: report.Name, Session: report.Session, Do: api.DoSuspend})
			}
		}
		json.NewEncoder(w).Encode(reply)
	})
	usher := httptest.NewServer(routes)
	defer usher.Close()
	list := func(names ...string) {
		var rooms api.RoomsFile
		for _, name := range names {
			rooms.Rooms = append(rooms.Rooms, api.HostedRoom{Name: name, Session: "s", Capacity: 2})
		}
		text, _ := json.Marshal(rooms)
		must.Do(t, os.WriteFile(file+".new", text, 0o600))
		must.Do(t, os.Rename(file+".new", file))
	}
	awaitLast := func(name, want string) {
		testenv.Eventually(t, name+" to be "+want, func() bool { got, _ := last.Load(name); return got == want })
	}

	list()
	game, address := startLocalGame(t, []string{"USHER_URL=" + usher.URL, "USHER_KEY=k", "USHER_INSTANCE=p1", "USHER_ROOMS_FILE=" + file})
	join(t, "tcp", address, "ticket", "refused room_not_found")
	list("a", "b", "c")
	a, b := join(t, "tcp", address, "ticket", "welcome of-a"), join(t, "udp", address, "ticket b", "welcome of-b")
	fmt.Fprintln(a.conn, "end")
	awaitLast("a", `ended{"ended_by":"of-a","guesses":0}`)
	list("c")
	b.await("bye suspended")
	awaitLast("b", "suspended")
	game.Process.Signal(syscall.SIGTERM)
	game.awaitCleanExit()
	awaitLast("c", `ended{"stopped":"shutdown","guesses":0}`)
}

func TestMatchmakerCreatesByLatencyAndWaitsForTheAddress(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/envs/dev/fleets/guess/reservations", func(w http.ResponseWriter, r *http.Request) {
		var party api.ReservationRequest
		if json.NewDecoder(r.Body).Decode(&party); !party.Create || party.Latencies["ada"]["eu"] != 21.5 {
			t.Errorf("got %+v", party)
		}
		json.NewEncoder(w).Encode(api.Reservation{Room: api.Room{Name: "new", Status: api.StatusStarting}, Tickets: []api.Ticket{{Ticket: "t"}}})
	})
	want := seat{Connect: api.Connect{Host: "203.0.113.7", Port: 30001, Transport: "udp"}, Ticket: "t"}
	routes.HandleFunc("GET /v1/envs/dev/fleets/guess/rooms/new/connection", func(w http.ResponseWriter, _ *http.Request) {
		json.NewEncoder(w).Encode(api.Connection{Status: api.StatusActive, Host: want.Host, Port: want.Port, Transport: want.Transport})
	})
	usher := httptest.NewServer(routes)
	defer usher.Close()
	s := &studio{t: t}
	s.matchmaker = start(t, nil, "examplematchmaker", "--listen", "127.0.0.1:0", "--url", usher.URL, "--key", "k", "--create").await(`listening on (\S+)\n`)
	var got seat
	if s.ask("POST", "/play", `{"player":"ada","latencies":{"eu":21.5}}`, &got); got != want {
		t.Fatalf("got %+v", got)
	}
}
