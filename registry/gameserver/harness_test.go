package gameserver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
	"github.com/usher-rooms/usher/registry/gameserver"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	fleet    = "arena"
	minute   = int64(60_000)
)

// world is a real front end. It is the transport of its clients, which so follow it to a new port.
type world struct {
	*client.Client
	t     *testing.T
	redis string
	front atomic.Pointer[server.Server]
	http  http.Transport
}

// newWorld has windows so long that no room goes stale on a slow machine.
func newWorld(t *testing.T, redis string, intervalMS int64) *world {
	t.Helper()
	w := &world{t: t, redis: redis}
	w.start()
	t.Cleanup(w.stop)
	var err error
	w.Client, err = client.New(client.Options{URL: w.front.Load().URL, Key: adminKey, Env: "dev", HTTPClient: &http.Client{Transport: w}})
	w.must(err)
	w.update(api.FleetUpdate{BeatIntervalMS: &intervalMS, StaleAfterMS: new(20 * minute), RemoveAfterMS: new(20 * minute), HoldMS: new(20 * minute)})
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) start() {
	front, err := server.Start(w.t.Context(), server.Config{Listen: "127.0.0.1:0", RedisURL: w.redis, AdminKey: adminKey})
	w.must(err)
	w.front.Store(front)
}

func (w *world) stop() {
	if front := w.front.Swap(nil); front != nil {
		w.http.CloseIdleConnections()
		front.Stop(context.Background())
	}
}

func (w *world) RoundTrip(request *http.Request) (*http.Response, error) {
	front := w.front.Load()
	if front == nil {
		return nil, errors.New("no front end")
	}
	address, _ := url.Parse(front.URL)
	request = request.Clone(request.Context())
	request.URL.Host = address.Host
	return w.http.RoundTrip(request)
}

func (w *world) update(update api.FleetUpdate) {
	w.t.Helper()
	_, err := w.UpdateFleet(w.t.Context(), fleet, update)
	w.must(err)
}

// await returns the room once it exists and is as wanted.
func (w *world) await(name, what string, wanted func(api.Room) bool) (room api.Room) {
	w.t.Helper()
	testenv.Eventually(w.t, what, func() bool {
		var err error
		room, err = w.Room(w.t.Context(), fleet, name)
		return err == nil && wanted(room)
	})
	return room
}

func (w *world) awaitSession(room *gameserver.Room) api.Room {
	w.t.Helper()
	return w.await(room.Name(), "the room's session", func(r api.Room) bool { return r.Session == room.Session() })
}

// awaitPlacement and ticket are for the room "m".
func (w *world) awaitPlacement(placement api.Placement) {
	w.t.Helper()
	w.await("m", string(placement), func(r api.Room) bool { return r.Placement == placement })
}

func (w *world) ticket(player string) string {
	w.t.Helper()
	reservation, err := w.Reserve(w.t.Context(), fleet, api.ReservationRequest{Room: "m", Players: []string{player}})
	w.must(err)
	return reservation.Tickets[0].Ticket
}

// removals returns "room reason result" for each room that was removed.
func (w *world) removals() (lines []string) {
	w.t.Helper()
	page, err := w.EventPage(w.t.Context(), fleet, "", 1000)
	w.must(err)
	for _, event := range page.Events {
		if event.Type == api.EventRoomRemoved {
			lines = append(lines, fmt.Sprintf("%s %s %s", event.Room, event.Reason, event.Result))
		}
	}
	return lines
}

func (w *world) awaitRemovals(want ...string) {
	w.t.Helper()
	testenv.Eventually(w.t, "rooms to be removed", func() bool { return len(w.removals()) >= len(want) })
	if got := w.removals(); !slices.Equal(got, want) {
		w.t.Fatalf("removed: %q, want %q", got, want)
	}
}

// list is a slice for several goroutines.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

type sentBeat struct {
	Seq   uint64
	Rooms []json.RawMessage
}

// game is the SDK, with a record of what it sent and of what it told the game.
type game struct {
	*gameserver.Server
	w *world
	// detour, if set, takes the place of the network.
	detour atomic.Pointer[func(*http.Request) (*http.Response, error)]
	beats  list[sentBeat]
	told   list[string]
	errors list[error]
}

func (w *world) newGame(edits ...func(*gameserver.Options)) *game {
	w.t.Helper()
	g := &game{w: w}
	options := gameserver.Options{
		URL: w.front.Load().URL, Key: adminKey, Env: "dev", Fleet: fleet, HTTPClient: &http.Client{Transport: g},
		Connect:   api.Connect{Host: "203.0.113.7", Port: 7777},
		OnClose:   func(room *gameserver.Room, _ string) { g.told.add("close " + room.Name()) },
		OnKick:    func(_ *gameserver.Room, player string) { g.told.add("kick " + player) },
		OnUndrain: func(*gameserver.Room) { g.told.add("undrain") },
		OnDrain: func(_ *gameserver.Room, drain api.Drain) {
			g.told.add(fmt.Sprint("drain ", drain.Cause, " deadline=", drain.ClosesInMS != nil))
		},
		OnError: g.errors.add,
	}
	for _, edit := range edits {
		edit(&options)
	}
	var err error
	g.Server, err = gameserver.New(options)
	w.must(err)
	w.t.Cleanup(func() { g.Close(w.t.Context()) }) // done by then, so it does not wait
	return g
}

func (g *game) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	request = request.Clone(request.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	var beat sentBeat
	if json.Unmarshal(body, &beat); beat.Seq > 0 {
		g.beats.add(beat)
	}
	if detour := g.detour.Load(); detour != nil {
		return (*detour)(request)
	}
	return g.w.RoundTrip(request)
}

func (g *game) divert(to func(*http.Request) (*http.Response, error)) { g.detour.Store(&to) }

func (g *game) cut() {
	g.divert(func(*http.Request) (*http.Response, error) { return nil, errors.New("cut off") })
}

func (g *game) mend() { g.detour.Store(nil) }

func (g *game) add(name string, players ...string) *gameserver.Room {
	g.w.t.Helper()
	room, err := g.AddRoom(gameserver.RoomOptions{Name: name, Capacity: 8})
	g.w.must(err)
	for _, player := range players {
		room.AddPlayer(player)
	}
	return room
}

// awaitBeats returns the next n beats.
func (g *game) awaitBeats(n int) []sentBeat {
	g.w.t.Helper()
	before := len(g.beats.all())
	testenv.Eventually(g.w.t, "more beats", func() bool { return len(g.beats.all()) >= before+n })
	return g.beats.all()[before : before+n]
}

// awaitTold checks that these were all the callbacks so far, and that further beats repeat none.
func (g *game) awaitTold(want ...string) {
	g.w.t.Helper()
	testenv.Eventually(g.w.t, fmt.Sprint("the callbacks ", want), func() bool { return len(g.told.all()) >= len(want) })
	g.awaitBeats(4)
	if got := g.told.all(); !slices.Equal(got, want) {
		g.w.t.Fatalf("callbacks: %q, want %q", got, want)
	}
}

// awaitOneError checks that there is one error, and that further beats do not repeat it.
func (g *game) awaitOneError() error {
	g.w.t.Helper()
	testenv.Eventually(g.w.t, "an error", func() bool { return len(g.errors.all()) > 0 })
	g.awaitBeats(4)
	got := g.errors.all()
	if len(got) != 1 {
		g.w.t.Fatalf("errors: %v, want one", got)
	}
	return got[0]
}
