package dashboard

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/chromium"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestDetailsShowAllThatIsKnownOfARoom(t *testing.T) {
	s := newStudio(t)
	room := report("duel", 2, 8)
	room.StudioState, room.Attributes = "Round 2", map[string]string{"mode": "ctf", "map": "dunes"}
	room.Connect = api.Connect{Host: "2001:db8::1", Port: 7777, Transport: "udp", String: "code=AB12"}
	s.beat("arena", room, report("other-1", 0, 2), report("other-2", 0, 2))
	s.beatFrom("arena", "server-2", "eu", report("apart", 0, 2))
	party := s.reserve("arena", "duel", "ann", "bob")
	_, err := s.admin.Admit(s.ctx, "arena", "duel", party.Tickets[0].Ticket)
	must.Do(t, err)
	must.Do(t, s.admin.DrainRoom(s.ctx, "arena", "duel", api.RoomDrain{ClosesInMS: ms(never)}))

	p := s.open(adminKey, "")
	p.button("Details of arena/duel").click()
	details := p.dialog("duel")
	for name, parts := range map[string][]string{
		"State": {"Draining", "An operator drained it", "closes in"}, "Studio state": {"Round 2"},
		"Players":   {"3 / 8", "50% full", "1 held", "0 over"},
		"Heartbeat": {"Fresh", "Last beat", "s ago", "Stale after 10 min"},
		"Instance":  {"server-1", "2 other rooms"}, "Region": {"eu"}, "Created": {"20"},
		"Host and port": {"[2001:db8::1]:7777"}, "Transport": {"udp"}, "Connect string": {"code=AB12"},
		"mode": {"ctf"}, "map": {"dunes"},
	} {
		details.fact(name).awaitText(parts...)
	}
	details.row("duel-p1").awaitText("Connected")
	details.row("ann").awaitText("Admitted")
	details.row("bob").awaitText("Held")
	p.axe("details")

	details.link("It holds 2 other rooms").click()
	p.awaitRooms("duel", "other-1", "other-2")
	p.back()
	details.link("arena").click()
	p.awaitRoute("#/servers?env=dev&fleet=arena")
	p.back()
	details.link("ann").click()
	p.awaitRoute("#/players?env=dev&player=ann")
	p.dialog("ann").await()
}

func TestDetailsOpenFromTheRowAndFollowTheRoomToItsEnd(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	p := s.open(adminKey, "")
	details := p.dialog("duel")
	p.row("duel").css("td.players").click()
	details.button("Close").click()
	p.awaitRoute("#/rooms?env=dev")
	p.link("duel").click()
	details.await()
	p.do(chromedp.MouseClickXY(20, 500))
	details.awaitGone()

	p.link("duel").click()
	details.fact("State").awaitText("Open")
	s.beat("arena", report("duel", 3, 2))
	p.refresh()
	details.fact("Players").awaitText("3 / 2", "150% full", "1 over")
	p.expectFailed("/rooms/duel")
	s.beat("arena", api.Report{Name: "duel", Capacity: 2, Phase: api.PhaseEnded})
	p.refresh()
	details.awaitText("This room is gone")
	details.button("Delete room").awaitGone()
}

func TestCopyButtonsCopyExactlyAlsoOnPlainHTTP(t *testing.T) {
	s := newStudio(t)
	const text = ` two  spaces & "quotes" é `
	s.beat("arena", api.Report{Name: "duel", Capacity: 2, Connect: api.Connect{Host: "play.example", Port: 7777, Transport: "kcp", String: text}})
	for host, hasClipboard := range map[string]bool{"127.0.0.1": true, chromium.PlainHost: false} {
		p := newPage(t, strings.Replace(s.url, "127.0.0.1", host, 1))
		p.signIn(adminKey, "#/rooms?room=arena%2Fduel")
		p.awaitJS(`"clipboard" in navigator`, hasClipboard)
		p.fact("Connect string").css("bdi").awaitIs("el.innerText", text)
		for what, want := range map[string]string{"room id": "arena/duel", "host and port": "play.example:7777", "transport": "kcp", "connect string": text} {
			if got := p.button("Copy " + what).copied(); got != want {
				t.Errorf("at %s, the %s is copied as %q, want %q", host, what, got, want)
			}
		}
	}
}
