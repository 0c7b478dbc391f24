package server

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const largeResult = 39_000

// playMatches makes rooms and ends each with a result of about so many bytes, which is two events for each.
func (f *front) playMatches(prefix string, count, resultSize int) {
	f.t.Helper()
	f.makeRooms(prefix, count)
	rooms := make([]string, count)
	for i := range rooms {
		rooms[i] = fmt.Sprintf(`{"name":"%s%d","phase":"ended","result":{"log":"%s"}}`, prefix, i, strings.Repeat("x", resultSize))
	}
	f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[`+strings.Join(rooms, ",")+`]}`).is(200)
}

func (f *front) playLargeMatches(count int) {
	f.t.Helper()
	const perBeat = 20
	for i := range count / perBeat {
		f.playMatches(fmt.Sprint("m", i, "-"), perBeat, largeResult)
	}
}

func (f *front) eventsAfter(id string, limit int) []api.Event {
	f.t.Helper()
	return decode[api.EventPage](f.do(fmt.Sprint("GET ", fleet, "/events?limit=", limit, "&after=", id), "").is(200)).Events
}

func TestReaderThatMissedEventsGetsEventsLostFirst(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		f.keepRoomsFresh()
		f.makeRooms("first", 1)
		first := f.listedEvents()[0]
		f.playLargeMatches(1800)

		kept := decode[api.EventPage](f.do("GET "+fleet+"/events?limit=2", "").is(200)).Events
		missed := f.eventsAfter(first.ID, 3)
		if lost := missed[0]; lost.Type != "events.lost" || lost.Fleet != "arena" || kept[0].Type == lost.Type {
			t.Fatalf("after a dropped event comes %s, and with no id %s", lost.Type, kept[0].Type)
		}
		sameEvents(t, missed[1:], kept)
		sameEvents(t, f.stream(adminKey, "", first.ID).take(3), missed)
		// Whoever has the last dropped event has missed nothing.
		sameEvents(t, f.eventsAfter(missed[0].ID, 2), kept)
		f.do("GET "+fleet+"/events?limit=1&after="+first.ID, "").is(200, `"next_cursor":"`+missed[0].ID+`"`)
	})
}

func TestLogKeepsWhatTheWebhookHasNotTakenAndThenShrinks(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		const matches = 2500
		var status atomic.Int64
		status.Store(502)
		receiver := newHookReceiver(t, func(*http.Request) int { return int(status.Load()) })
		f := startFront(t, Config{RedisURL: url, WebhookAllowPrivate: true})
		f.keepRoomsFresh()
		f.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200)
		f.makeRooms("first", 1)
		first := f.listedEvents()[0]
		f.playLargeMatches(matches)

		status.Store(200)
		f.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200) // to cut the pause short
		results := 0
		for _, event := range receiver.await(t, 1+2*matches) {
			if len(event.Result) > largeResult {
				results++
			}
		}
		if results != matches {
			t.Fatalf("%d results of %d came", results, matches)
		}
		testenv.Eventually(t, "the log to shrink", func() bool { return f.eventsAfter(first.ID, 1)[0].Type == "events.lost" })
	})
}
