package dashboard

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// between is given each change that a page asks for, with a way to pass it on.
type between func(w http.ResponseWriter, r *http.Request, pass http.Handler)

func (s *studio) openThrough(meddle between, route string) *page {
	pass := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(s.url)))
	pass.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			pass.ServeHTTP(w, r)
		} else {
			meddle(w, r, pass)
		}
	}))
	s.t.Cleanup(proxy.Close)
	p := newPage(s.t, proxy.URL)
	p.signIn(adminKey, route)
	return p
}

func TestDialogThatHasSentItsActionCannotBeCancelled(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	answer := make(chan struct{}, 1)
	defer close(answer)
	p := s.openThrough(func(w http.ResponseWriter, r *http.Request, pass http.Handler) { <-answer; pass.ServeHTTP(w, r) }, "")
	p.button("Delete room arena/duel").click()
	dialog := p.dialog("Delete room?")
	dialog.button("Delete room").click()
	dialog.awaitText("waiting for usher")
	dialog.button("Cancel").awaitGone()
	p.press(kb.Escape + kb.Escape + kb.Escape)
	dialog.awaitText("waiting for usher")
	answer <- struct{}{}
	dialog.awaitGone()
}

func TestActionWhoseReplyIsLostIsDoneOnceAndSaysSo(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	var losses atomic.Int32
	p := s.openThrough(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if losses.Add(-1) >= 0 {
			pass.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		} else {
			pass.ServeHTTP(w, r)
		}
	}, "#/rooms?room=arena%2Fduel")
	p.expectFailed("status of 502")
	losses.Store(2)
	p.button("Remove from room: duel-p1").click()
	p.button("Remove player").click()
	p.text("duel-p1 was removed from arena/duel.").await()

	// A second undo by itself would find nothing to undo.
	losses.Store(100)
	p.button("Undo removal: duel-p1").click()
	p.dialog("Undo removal?").button("Undo removal").click()
	p.dialog("Undo removal?").awaitText("It is not known whether this was done")
	losses.Store(0)
	p.dialog("Undo removal?").button("Undo removal").click()
	p.text("duel-p1 may take a seat in arena/duel again.").await()

	losses.Store(1)
	p.visit("#/keys")
	p.button("Make a key").click()
	p.role("textbox", "Name").fill("once")
	p.press(kb.Enter)
	p.dialog("Make a key").awaitText("was made, but the answer with its secret was lost")
	if keys := quote(must.Get(s.admin.Keys(s.ctx))); strings.Count(keys, `"once"`) != 1 {
		t.Errorf("the keys are %s", keys)
	}
}

func TestRoomWhoseServerIgnoresItsDeletionIsClosingUntilForcedOut(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	p := s.open(adminKey, "#/rooms?room=arena%2Fduel")
	p.expectFailed("status of 404")
	p.button("Delete room").click()
	p.dialog("Delete room?").button("Delete room").click()
	p.text("Room arena/duel is closing").await()
	s.beat("arena", report("duel", 1, 2))
	p.button("Force room out").click()
	p.dialog("Force room out?").awaitText("1 player inside")
	p.dialog("Force room out?").button("Force room out").click()
	p.text("Room arena/duel was deleted.").await()
	s.admin.Beat(s.ctx, "arena", api.Beat{Instance: "server-1", Region: "eu", Rooms: []api.Report{report("duel", 1, 2)}})
	if rooms := s.fleetNow("arena").Rooms; rooms != 0 {
		t.Errorf("after its server's next beat there are %d rooms", rooms)
	}
}

func TestUntouchedDrainDialogDrainsNothingAndAChoiceIsCounted(t *testing.T) {
	s := newStudio(t)
	s.beatFrom("arena", "first", "eu", report("a", 1, 8), report("b", 1, 8))
	s.beatFrom("arena", "second", "us", report("c", 1, 8))
	p := s.open(adminKey, "#/servers?fleet=arena&section=drains")
	p.button("Start a drain").click()
	dialog := p.dialog("Drain rooms?")
	dialog.role("textbox", "Close them after").fill("1")
	p.press(kb.Enter)
	p.settle()
	if p.asked("POST /v1/") > 0 {
		t.Fatal("a drain was sent")
	}
	dialog.role("combobox", "Region").choose("eu")
	dialog.awaitText("Rooms of region eu in arena: 2 rooms now")
	dialog.role("combobox", "Instance").awaitIs("[...el.options].map((option) => option.label)", []string{"Any", "first"})
}

func TestSettingsThatEndRoomsAskFirstWithTheCount(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	s.suspendedRoom("asleep")
	s.beat("guess", report("a", 1, 8), report("b", 1, 8))
	p := s.open(adminKey, "#/servers?fleet=guess&section=settings")
	for _, label := range []string{"Keep suspended", "Room lifetime"} {
		p.role("textbox", label).fill("100")
		p.role("combobox", "Unit of "+label).choose("milliseconds")
	}
	p.button("Save changes").click()
	dialog := p.dialog("These settings end rooms")
	dialog.awaitText("Keep suspended: 1 room", "Room lifetime: 2 rooms")
	p.axe("settings-effects")
	if p.asked("PATCH") > 0 {
		t.Fatal("they were saved already")
	}
	dialog.button("Save and end them").click()
	p.until("the suspended room's end", func() bool { return s.fleetNow("guess").SuspendedRooms == 0 })
}

func TestRefusedSettingIsMarkedInTheFormsOwnWords(t *testing.T) {
	s := newStudio(t)
	s.set("arena", api.FleetUpdate{})
	p := s.open(adminKey, "#/servers?fleet=arena&section=settings")
	p.expectFailed("status of 400")
	hold := p.role("textbox", "Hold")
	hold.fill("0")
	p.press(kb.Enter)
	p.role("alert", "*").awaitTexts("Hold must be from 100 milliseconds to 3650 days.")
	hold.awaitIs("el.ariaInvalid", "true")
	hold.awaitFocus()
}

func TestValueThatIsTypedBackIsNotSentAndLeavingWithAnotherAsks(t *testing.T) {
	s := newStudio(t)
	s.set("arena", api.FleetUpdate{})
	p := s.open(adminKey, "#/servers?fleet=arena&section=settings")
	for _, text := range []string{"7", "10"} {
		p.role("textbox", "Hold").fill(text)
	}
	s.set("arena", api.FleetUpdate{HoldMS: ms(45_000)})
	p.refresh()
	p.role("textbox", "Most rooms").fill("5")
	p.press(kb.Enter)
	p.until("the save", func() bool { return s.fleetNow("arena").MaxRooms == 5 })
	if got := s.fleetNow("arena").HoldMS; got != 45_000 {
		t.Fatalf("the other admin's hold has become %d ms", got)
	}

	p.text("No changes").await()
	p.role("textbox", "Most rooms").fill("6")
	p.link("Players").click()
	p.dialog("Leave without saving?").button("Cancel").click()
	p.role("textbox", "Most rooms").awaitIs("el.value", "6")
	p.awaitJS(`!dispatchEvent(new Event("beforeunload", {cancelable: true}))`, true)
	p.link("Players").click()
	p.button("Discard and leave").click()
	p.role("heading", "Players").await()
}

func TestAddressHasTheEnvironmentAndThePage(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("room-150", 1, 2))
	var rooms []api.Report
	for i := range 250 {
		rooms = append(rooms, report(fmt.Sprintf("room-%03d", i), 0, 2))
	}
	prod := s.client(adminKey, "prod")
	must.Get(prod.UpdateFleet(s.ctx, "arena", api.FleetUpdate{StaleAfterMS: ms(never), RemoveAfterMS: ms(never)}))
	must.Get(prod.Beat(s.ctx, "arena", api.Beat{Instance: "live", Rooms: rooms}))
	p := s.open(must.Get(s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "k", Role: api.RoleViewer, Env: "prod"})).Key, "#/rooms?sort=name")
	p.button("Next").click()
	p.link("room-150").click()
	p.dialog("room-150").await()

	wider := s.open(adminKey, eval[string](p, "location.hash"))
	wider.dialog("room-150").fact("Environment").awaitTexts("prod")
	wider.css(".pager").awaitText("101–200 of 250")
	wider.press(kb.Escape)
	wider.role("searchbox", "*").fill("room-0")
	wider.css(".pager").awaitText("1–100 of 100")
}
