package rooms

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/store/scripts"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	ctx   = context.Background()
	arena = Fleet{Env: "dev", Name: "arena"}
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// world is a registry whose clock and reaper move only when the test says so.
type world struct {
	*Registry
	t   failer
	url string
	now *atomic.Int64
}

type noReaper struct{}

func (noReaper) Wake(store.Fleet)            {}
func (noReaper) WithWebhooks() []store.Fleet { return nil }
func (noReaper) Excuse()                     {}
func (noReaper) Stop()                       {}

func newWorld(t *testing.T, url string) *world {
	w := &world{t: t, url: url, now: new(atomic.Int64)}
	w.now.Store(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).UnixMilli())
	w.Registry = w.open(t)
	return w
}

func (w *world) open(t *testing.T) *Registry {
	s, err := store.Open(ctx, store.Options{URL: w.url, Log: zerolog.New(t.Output()).Level(zerolog.ErrorLevel), Clock: func() time.Time { return time.UnixMilli(w.now.Load()) }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return newRegistry(s, noReaper{})
}

// secondFrontEnd shares nothing with the first but the store.
func (w *world) secondFrontEnd(t *testing.T) *world {
	second := *w
	if second.Registry = newRegistry(w.store, noReaper{}); w.url != "" {
		second.Registry = w.open(t)
	}
	return &second
}

// eachWorld runs a test on both stores, and then checks that every index agrees with the rooms.
func eachWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		w := newWorld(t, url)
		test(t, w)
		w.checkIndexes()
	})
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("unexpected error: %v", err)
	}
}

func failure[T any](_ T, err error) error { return err }

func (w *world) refused(err error, code api.Code, mentions ...string) {
	w.t.Helper()
	if !errors.Is(err, code) {
		w.t.Fatalf("got %v, want %s", err, code)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			w.t.Fatalf("%q does not mention %q", err, text)
		}
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if !reflect.DeepEqual(got, want) {
		w.t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func key(name string) string { return "usher:{dev/arena}:" + name }

// outage moves the clock with no front end there.
func (w *world) outage(d time.Duration) { w.now.Add(d.Milliseconds()) }

// pass moves the clock with a reaper that is there, but behind with its work.
func (w *world) pass(d time.Duration) {
	w.t.Helper()
	now := w.now.Add(d.Milliseconds())
	if w.store.Client().HExists(ctx, key("meta"), "alive_until").Val() {
		w.must(w.store.Client().HSet(ctx, key("meta"), "alive_until", now).Err())
	}
}

// sweep runs the reaper until nothing is due.
func (w *world) sweep() {
	w.t.Helper()
	for {
		pass, err := reaper.Sweep(ctx, w.store, w.pool, arena)
		if w.must(err); pass.Wait > 0 {
			return
		}
	}
}

// advance moves the clock with a reaper that keeps up.
func (w *world) advance(d time.Duration) {
	w.t.Helper()
	w.pass(d)
	w.sweep()
}

func (w *world) set(update api.FleetUpdate) {
	w.t.Helper()
	_, err := w.UpdateFleet(ctx, arena, update)
	w.must(err)
}

func ms(d time.Duration) *int64 { return new(d.Milliseconds()) }

func (w *world) send(beat api.Beat) api.BeatReply {
	w.t.Helper()
	reply, err := w.Beat(ctx, arena, beat)
	w.must(err)
	return reply
}

// beat reports rooms from the instance "pod", all of which must be taken.
func (w *world) beat(reports ...api.Report) api.BeatReply {
	w.t.Helper()
	reply := w.send(api.Beat{Instance: "pod", Region: "eu", Rooms: reports})
	if len(reply.Errors) > 0 {
		w.t.Fatalf("rooms were refused: %+v", reply.Errors)
	}
	return reply
}

func (w *world) beatMany(count int, each func(i int) api.Report) {
	w.t.Helper()
	for from := 0; from < count; from += 1000 {
		reports := make([]api.Report, min(1000, count-from))
		for i := range reports {
			reports[i] = each(from + i)
		}
		w.beat(reports...)
	}
}

func (w *world) room(name string) api.Room {
	w.t.Helper()
	room, err := w.Room(ctx, arena, name)
	w.must(err)
	return room
}

func (w *world) gone(name string) {
	w.t.Helper()
	_, err := w.Room(ctx, arena, name)
	w.refused(err, api.ErrRoomNotFound)
}

// free returns the names that a search finds, joined by spaces.
func (w *world) free(query api.FreeRoomsQuery) string {
	w.t.Helper()
	rooms, err := w.FreeRooms(ctx, arena, query)
	w.must(err)
	names := make([]string, len(rooms))
	for i, room := range rooms {
		names[i] = room.Name
	}
	return strings.Join(names, " ")
}

var anyRoom api.FreeRoomsQuery

func (w *world) events() []api.Event {
	w.t.Helper()
	page, err := w.Events(ctx, arena, "", 1000)
	w.must(err)
	return page.Events
}

// story returns the events as "type room reason".
func (w *world) story() []string {
	w.t.Helper()
	var story []string
	for _, event := range w.events() {
		story = append(story, strings.TrimSpace(fmt.Sprint(event.Type, " ", event.Room, " ", event.Reason)))
	}
	return story
}

// orders returns a reply's commands as "do room detail", joined by commas.
func orders(reply api.BeatReply) string {
	var all []string
	for _, c := range reply.Commands {
		text := fmt.Sprint(c.Do, " ", c.Room, " ", c.Reason, c.Player)
		if c.Drain != nil {
			text += drainText(c.Drain)
		}
		all = append(all, strings.TrimSpace(text))
	}
	return strings.Join(all, ", ")
}

func people(prefix string, count int) []string {
	players := make([]string, count)
	for i := range players {
		players[i] = fmt.Sprint(prefix, i)
	}
	return players
}

func drainText(drain *api.Drain) string {
	if drain == nil {
		return ""
	}
	if drain.ClosesInMS == nil {
		return string(drain.Cause)
	}
	return fmt.Sprint(drain.Cause, " ", *drain.ClosesInMS)
}

// hook has go-redis call a function in place of each command.
type hook func(next redis.ProcessHook) redis.ProcessHook

func (h hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return h(next) }
func (hook) DialHook(next redis.DialHook) redis.DialHook            { return next }
func (hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

// keys returns the keys of every master. A Cluster's client would ask only one.
func (w *world) keys(pattern string) []string {
	keys := []string{}
	for _, client := range w.store.Clients() {
		found, err := client.Keys(ctx, pattern).Result()
		w.must(err)
		keys = append(keys, found...)
	}
	return keys
}

func (w *world) wipe() {
	for _, client := range w.store.Clients() {
		w.must(client.FlushAll(ctx).Err())
	}
}

func (w *world) addHook(h redis.Hook) {
	for _, client := range w.store.Clients() {
		client.AddHook(h)
	}
}

// countScripts counts the calls from now on that are not in a pipeline.
func (w *world) countScripts() *atomic.Int64 {
	calls := new(atomic.Int64)
	w.addHook(hook(func(next redis.ProcessHook) redis.ProcessHook {
		return func(ctx context.Context, cmd redis.Cmder) error {
			if cmd.Name() == "evalsha" {
				calls.Add(1)
			}
			return next(ctx, cmd)
		}
	}))
	return calls
}

// loseReplies has every script but the beat's run twice, as when its first reply is lost.
func (w *world) loseReplies() {
	beat := redis.NewScript(scripts.Link("rooms/beat").Source).Hash()
	w.addHook(hook(func(next redis.ProcessHook) redis.ProcessHook {
		return func(ctx context.Context, cmd redis.Cmder) error {
			if cmd.Name() == "evalsha" && cmd.Args()[1] != beat {
				next(ctx, redis.NewCmd(ctx, cmd.Args()...))
			}
			return next(ctx, cmd)
		}
	}))
}

func (w *world) reserve(request api.ReservationRequest) api.Reservation {
	w.t.Helper()
	reservation, err := w.Reserve(ctx, arena, request)
	w.must(err)
	return reservation
}

func (w *world) tryReserve(request api.ReservationRequest) error {
	_, err := w.Reserve(ctx, arena, request)
	return err
}

func party(players ...string) api.ReservationRequest { return api.ReservationRequest{Players: players} }

func inRoom(room string, players ...string) api.ReservationRequest {
	return api.ReservationRequest{Room: room, Players: players}
}

// admit redeems a reservation's first ticket.
func (w *world) admit(reservation api.Reservation) error {
	admission, err := w.Admit(ctx, arena, reservation.Room.Name, reservation.Tickets[0].Ticket)
	if err == nil && admission.Player != reservation.Tickets[0].Player {
		return fmt.Errorf("%q was admitted", admission.Player)
	}
	return err
}

// seats returns a room's players, held and free.
func (w *world) seats(name string) [3]int {
	w.t.Helper()
	room := w.room(name)
	return [3]int{room.Players, room.Held, room.Free}
}
