//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func overBothTransports(t *testing.T, test func(t *testing.T, transport string)) {
	for _, transport := range []string{"tcp", "udp"} {
		t.Run(transport, func(t *testing.T) { test(t, transport) })
	}
}

func TestPlayersGoFromReservationToTheMatchEndWebhook(t *testing.T) {
	overBothTransports(t, func(t *testing.T, transport string) {
		s := newStudio(t)
		game := s.startGame("--transport", transport)
		first := s.awaitNewMatch(api.Room{})

		adaSeat := s.play("ada")
		if adaSeat.Transport != transport {
			t.Fatalf("got %+v", adaSeat)
		}
		s.awaitRoom("the hold", func(r api.Room) bool { return r.Held == 1 })
		ada := adaSeat.join(t, "welcome ada")
		adaSeat.join(t, "refused ticket_used")
		seat{Connect: adaSeat.Connect, Ticket: "made-up"}.join(t, "refused ticket_invalid")
		bob := s.play("bob").join(t, "welcome bob")
		s.awaitRoster("[{ada connected} {bob connected}]")

		must.Do(t, s.admin.RemovePlayer(t.Context(), fleet, room, "bob"))
		bob.await("bye kicked")
		ada.await("left bob")
		s.awaitRoster("[{ada connected}]")
		if again := s.play("bob"); again.Code != api.ErrNoRoom {
			t.Fatalf("a removed player got %+v", again)
		}

		want := fmt.Sprintf(`{"winner":"ada","guesses":%d}`, ada.win())
		ada.await("bye match over")
		if end := s.awaitEnd(first); end.Reason != "ended" || string(end.Result) != want {
			t.Fatalf("got %s %s, want %s", end.Reason, end.Result, want)
		}

		second := s.awaitNewMatch(first)
		bob = s.play("bob").join(t, "welcome bob")
		must.Do(t, s.admin.DeleteRoom(t.Context(), fleet, room))
		bob.await("bye closed")
		game.awaitCleanExit()
		if end := s.awaitEnd(second); !strings.Contains(string(end.Result), `"stopped"`) {
			t.Fatalf("got %s %s", end.Reason, end.Result)
		}
	})
}

func TestKilledGameIsReplacedAtOnceAndATerminatedOneEndsItsRoom(t *testing.T) { // R6
	s := newStudio(t)
	game := s.startGame("--instance", "pod")
	first := s.awaitNewMatch(api.Room{})
	old := s.play("ada")
	game.kill()

	game = s.startGame("--instance", "pod")
	join(t, "tcp", "127.0.0.1:"+game.await(`port (\d+),`), old.Ticket, "refused ticket_invalid")
	second := s.awaitNewMatch(first)
	if end := s.awaitEnd(first); end.Reason != "replaced" {
		t.Fatalf("got %+v", end)
	}

	ada := s.play("ada").join(t, "welcome ada")
	game.Process.Signal(syscall.SIGTERM)
	ada.await("bye closed: shutdown")
	game.awaitCleanExit()
	if end := s.awaitEnd(second); string(end.Result) != `{"stopped":"shutdown","guesses":0}` {
		t.Fatalf("got %s %s", end.Reason, end.Result)
	}
}

func TestMatchmakerCountsOnlySignedEventsAndEachOnce(t *testing.T) {
	s := &studio{t: t}
	s.matchmaker = start(t, nil, "examplematchmaker", "--listen", "127.0.0.1:0", "--key", "unused", "--webhook-secret", webhookSecret).await(`listening on (\S+)\n`)
	deliver := func(secret string) int {
		const body = `{"id":"1-0","type":"room.removed","room":"table"}`
		now := time.Now()
		signer, _ := standardwebhooks.NewWebhook(secret)
		signature, _ := signer.Sign("1-0", now, []byte(body))
		return s.ask("POST", "/webhook", body, nil, "Webhook-Id", "1-0", "Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10), "Webhook-Signature", signature)
	}
	if status := deliver("whsec_d3Jvbmc="); status != http.StatusUnauthorized || len(s.results()) != 0 {
		t.Fatalf("another secret: %d, %v", status, s.results())
	}
	for range 2 {
		if status := deliver(webhookSecret); status != http.StatusNoContent || len(s.results()) != 1 {
			t.Fatalf("the fleet's secret: %d, %v", status, s.results())
		}
	}
}
