//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	adminKey      = "the-admin-key-of-these-tests"
	webhookSecret = "whsec_dGhlLXNlY3JldC1vZi10aGVzZS10ZXN0cy0wMDAwMDA="
	fleet         = "guess"
	room          = "table"
)

// studio is usher on Redis, with the example matchmaker as the fleet's webhook.
type studio struct {
	t          *testing.T
	url        string
	admin      *client.Client
	matchmaker string
	// gameEnv is the same for each start of the game, since a room belongs to its key.
	gameEnv []string
}

func newStudio(t *testing.T) *studio {
	t.Helper()
	usher := start(t, nil, "usher", "serve", "--listen", "127.0.0.1:0", "--redis", testenv.RedisURL(t), "--data-dir", t.TempDir(), "--admin-key", adminKey, "--webhook-allow-private")
	s := &studio{t: t, url: usher.await(`"url":"(http://[\d.:]+)"`)}
	var err error
	s.admin, err = client.New(client.Options{URL: s.url, Key: adminKey})
	must.Do(t, err)
	s.matchmaker = start(t, s.env(api.RoleMatchmaker), "examplematchmaker", "--listen", "127.0.0.1:0", "--webhook-secret", webhookSecret, "--widen-every", "10ms").await(`listening on (\S+)\n`)
	// No timer runs out in these tests, however slow the machine.
	long := new(int64(600_000))
	_, err = s.admin.UpdateFleet(t.Context(), fleet, api.FleetUpdate{
		BeatIntervalMS: new(int64(200)), StaleAfterMS: long, RemoveAfterMS: long, HoldMS: long, AdmitMS: long,
		Webhook: &api.Webhook{URL: s.matchmaker + "/webhook", Secret: webhookSecret},
	})
	must.Do(t, err)
	s.gameEnv = s.env(api.RoleServer)
	return s
}

// env gives a program a key with no more rights than it needs.
func (s *studio) env(role api.Role) []string {
	key, err := s.admin.CreateKey(s.t.Context(), api.KeyRequest{Name: string(role), Role: role, Env: "dev", Fleet: fleet})
	must.Do(s.t, err)
	return []string{"USHER_URL=" + s.url, "USHER_KEY=" + key.Key}
}

func (s *studio) startGame(args ...string) *process {
	return start(s.t, append(slices.Clone(s.gameEnv), "PORT=0"), "examplegame", append([]string{"--bind", "127.0.0.1", "--room", room}, args...)...)
}

func (s *studio) awaitRoom(what string, wanted func(api.Room) bool) (found api.Room) {
	s.t.Helper()
	testenv.Eventually(s.t, what, func() bool {
		var err error
		found, err = s.admin.Room(s.t.Context(), fleet, room)
		return err == nil && wanted(found)
	})
	return found
}

func (s *studio) awaitNewMatch(after api.Room) api.Room {
	s.t.Helper()
	return s.awaitRoom("a new match", func(r api.Room) bool { return r.Session != after.Session })
}

func (s *studio) awaitRoster(want string) {
	s.t.Helper()
	s.awaitRoom("the roster "+want, func(r api.Room) bool {
		return strings.ReplaceAll(fmt.Sprint(r.Roster), " }", "}") == want && !r.RosterMismatch
	})
}

// ask sends the matchmaker a request, and returns its status.
func (s *studio) ask(method, path, body string, reply any, headers ...string) int {
	s.t.Helper()
	request, err := http.NewRequest(method, s.matchmaker+path, strings.NewReader(body))
	must.Do(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	must.Do(s.t, err)
	defer response.Body.Close()
	if reply != nil {
		must.Do(s.t, json.NewDecoder(response.Body).Decode(reply))
	}
	return response.StatusCode
}

type seat struct {
	api.Connect
	Ticket string
	Code   api.Code
}

func (s *studio) play(player string) (found seat) {
	s.t.Helper()
	s.ask("POST", "/play", fmt.Sprintf(`{"player":%q}`, player), &found)
	return found
}

func (s seat) join(t *testing.T, want string) *player {
	t.Helper()
	if s.Code != "" {
		t.Fatalf("the matchmaker said %s", s.Code)
	}
	return join(t, s.Transport, net.JoinHostPort(s.Host, strconv.Itoa(s.Port)), s.Ticket, want)
}

func (s *studio) results() []api.Event {
	var reply struct{ Results []api.Event }
	s.ask("GET", "/results", "", &reply)
	return reply.Results
}

// awaitEnd returns the end of a match, once the webhook has brought it to the matchmaker.
func (s *studio) awaitEnd(match api.Room) (end api.Event) {
	s.t.Helper()
	testenv.Eventually(s.t, "the webhook", func() bool {
		for _, end = range s.results() {
			if end.Session == match.Session {
				return true
			}
		}
		return false
	})
	return end
}
