//go:build linux

package sdk

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestMatchIsPlayedWithTeamsDataAndAResult(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		const name, data = `Zoë"\😀`, `{"mmr":1300,"tags":["ü",null]}`
		g := s.external()
		zoe := s.join(g.address, s.reserve(api.ReservationRequest{
			Players: []string{name}, Team: []string{"red"}, Data: map[string]json.RawMessage{name: json.RawMessage(data)},
		}))
		want(t, "the welcome", zoe.answer, "welcome "+name+" red "+data)
		room := s.awaitInside(name)
		want(t, "the address", room.Connect, api.Connect{Host: "game.example", Port: 7777})
		want(t, "red", room.Teams["red"], api.TeamSeats{Capacity: 2, Players: 1, Free: 1})
		want(t, "the answer to a made-up ticket", s.knock(g.address, "join nonsense").answer, "refused ticket_invalid")

		zoe.say(`set map Dock's "ß"`)
		zoe.say("phase self_closed")
		s.awaitRoom("a match that has begun", func(room api.Room) bool {
			return room.Attributes["map"] == `Dock's "ß"` && room.Placement == api.PlacementSelfClosed
		})
		zoe.say(`end {"scores":[1.5,-2],"winner":"Zoë"}`)
		want(t, "the result", string(s.awaitEnd(room.Session).Result), `{"scores":[1.5,-2],"winner":"Zoë"}`)

		next := s.awaitRoom("the next match", func(next api.Room) bool { return next.Session != room.Session })
		must.Do(t, g.Cmd.Process.Signal(syscall.SIGTERM))
		output, code := g.Wait()
		if code != 0 || !strings.Contains(output, "closed true") || strings.Contains(output, "error") {
			t.Errorf("it exited with %d:\n%s", code, output)
		}
		want(t, "the reason", s.awaitEnd(next.Session).Reason, "ended")
	})
}

func obeyCommands(t *testing.T, s *studio, g game) {
	ada := s.join(g.address, s.ticket("ada"))
	s.join(g.address, s.ticket("bo"))
	room := s.awaitInside("ada", "bo")
	must.Do(t, s.admin.KickPlayer(s.ctx, fleet, "match", "ada"))
	ada.awaitHangUp()
	s.awaitInside("bo")

	must.Do(t, s.admin.DrainRoom(s.ctx, fleet, "match", api.RoomDrain{}))
	g.Await("(?m)^drain operator")
	s.awaitRoom("the drain", func(room api.Room) bool { return room.Placement == api.PlacementDraining })
	must.Do(t, s.admin.UndrainRoom(s.ctx, fleet, "match"))
	g.Await("(?m)^undrain")
	s.awaitRoom("the room to open", func(room api.Room) bool { return room.Placement == api.PlacementOpen })

	must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, "match"))
	want(t, "the result", string(s.awaitEnd(room.Session).Result), `"closed"`)
	g.Await("close deleted")
	for _, line := range []string{"kick ada", "drain operator", "undrain", "close deleted"} {
		want(t, "the count of "+line, strings.Count(g.Output(), "\n"+line+"\n"), 1)
	}
}

func TestEachCommandArrivesAtOnceAndOnce(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) { obeyCommands(t, s, s.external()) })
}

// Go has no exceptions, and a panic ends the program as any other would.
func TestCallbackThatThrowsStopsNothing(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g := s.external("FAIL=1")
		obeyCommands(t, s, g)
		g.Await("error a callback failed: the game has a bug")
	}, "dotnet", "node")
}

func TestMatchGoesOnThroughAnOutageAndItsResultArrives(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g := s.external()
		ada, late := s.join(g.address, s.ticket("ada")), s.ticket("bo")
		room := s.awaitInside("ada")
		s.meddle.Store(new(meddler(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })))
		ada.say("set round 2")
		g.Await("error a beat failed")
		want(t, "the answer to a ticket that cannot be checked", s.knock(g.address, "join "+late).answer, "refused unavailable")
		ada.say(`end {"winner":"ada"}`)
		g.Await("(?s)open match.*open match")

		s.meddle.Store(nil)
		want(t, "the result", string(s.awaitEnd(room.Session).Result), `{"winner":"ada"}`)
		s.awaitRoom("the next match", func(next api.Room) bool { return next.Session != room.Session })
		want(t, "the count of errors", strings.Count(g.Output(), "error "), 1)
	})
}

func TestResultThatUsherWouldRefuseCostsOnlyItself(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g := s.external()
		for cause, result := range map[string]string{
			"the limit is 40960": `"` + strings.Repeat("x", 41<<10) + `"`, "nested deeper": strings.Repeat("[", 30) + strings.Repeat("]", 30),
		} {
			ada := s.join(g.address, s.ticket("ada"))
			room := s.awaitInside("ada")
			ada.say("end " + result)
			want(t, "the result", string(s.awaitEnd(room.Session).Result), "")
			g.Await("error .*ended without its result.*" + cause)
			s.awaitRoom("the next match", func(next api.Room) bool { return next.Session != room.Session })
		}
	})
}

func TestMisconfiguredServerSaysWhyAndAdmitsNobody(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		s.external()
		for cause, env := range map[string][]string{
			"no URL":            {"USHER_URL="},
			"the URL must be":   {"USHER_URL=localhost:8470"},
			"USHER_FLEET":       {"USHER_FLEET="},
			"USHER_PUBLIC_PORT": {"USHER_PUBLIC_PORT=seven"},
			"USHER_ROOMS_FILE":  {"USHER_ROOMS_FILE=/nowhere"},
			"unauthorized":      {"USHER_KEY=a-key-that-was-never-made"},
			"owned":             {"USHER_INSTANCE=another"},
		} {
			p := s.start(append(s.settings(), env...)...)
			p.Await("error .*" + cause)
			// New says so in Go, and the game ends.
			if strings.Contains(s.command[0], "/go") && !strings.Contains(p.Output(), "open match") {
				p.Wait()
			} else if answer := s.knock(p.Await(`listening (\S+)`), "join "+s.ticket("ada")).answer; !strings.HasPrefix(answer, "refused") {
				t.Errorf("with %s, the game answers %q", env, answer)
			}
			p.Kill()
		}
	})
}

func TestWebServerThatIsNotUsherAdmitsNobody(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g := s.external()
		s.join(g.address, s.ticket("ada"))
		for _, body := range []string{"{}", "null", "<html>Welcome</html>", ""} {
			s.meddle.Store(new(meddler(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, body) })))
			want(t, "the answer after "+body, s.knock(g.address, "join anything").answer, "refused unavailable")
		}
	})
}

func TestServerRunsAloneWhenItIsAskedTo(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		p := s.start("USHER_ALONE=1", `USHER_ROOM_CONFIG={"map":"mill"}`)
		address := p.Await(`listening (\S+)`)
		for _, name := range []string{"ada", "bo", "cy", "di"} {
			want(t, "the config", s.join(address, name).ask("config"), `config {"map":"mill"}`)
		}
		want(t, "the answer to a fifth", s.knock(address, "join ed").answer, "refused room_full")
		p.Await("error .*runs alone")
	})
}

// The Go SDK has promised to run alone then.
func TestServerWithNoSettingsAdmitsNobody(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		p := s.start()
		p.Await("error this server admits nobody.*USHER_ALONE")
		want(t, "the answer", s.knock(p.Await(`listening (\S+)`), "join ada").answer, "refused room_not_found")
	}, "dotnet", "node")
}
