package server

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// makeRooms causes one room.created for each of so many rooms, PREFIX0 and on.
func (f *front) makeRooms(prefix string, count int) {
	f.t.Helper()
	rooms := make([]string, count)
	for i := range rooms {
		rooms[i] = fmt.Sprintf(`{"name":"%s%d","capacity":2}`, prefix, i)
	}
	f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[`+strings.Join(rooms, ",")+`]}`).is(200)
}

// keepRoomsFresh keeps a slow machine from adding room.stale to a test's events.
func (f *front) keepRoomsFresh() {
	f.t.Helper()
	f.do("PATCH "+fleet, `{"stale_after_ms":600000,"remove_after_ms":600000}`).is(200)
}

func (f *front) listedEvents() []api.Event {
	f.t.Helper()
	return decode[api.EventPage](f.do("GET "+fleet+"/events?limit=1000", "").is(200)).Events
}

type eventStream struct {
	t    *testing.T
	body *bufio.Reader
}

func (f *front) stream(key, query, lastID string) eventStream {
	f.t.Helper()
	request, _ := http.NewRequest("GET", f.URL+fleet+"/events"+query, nil)
	request.Header = http.Header{"Authorization": {"Bearer " + key}, "Accept": {"text/event-stream"}, "Last-Event-Id": {lastID}}
	response, err := f.client.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != 200 || response.Header.Get("Content-Type") != "text/event-stream" {
		f.t.Fatalf("got %s with %v", response.Status, response.Header)
	}
	return eventStream{f.t, bufio.NewReader(response.Body)}
}

// take reads so many events, each exactly an id line and a data line.
func (s eventStream) take(count int) (events []api.Event) {
	s.t.Helper()
	line := func() string {
		text, err := s.body.ReadString('\n')
		if err != nil {
			s.t.Fatalf("after %d of %d events: %v", len(events), count, err)
		}
		return strings.TrimSuffix(text, "\n")
	}
	for len(events) < count {
		if first := line(); first != "" && first[0] != ':' {
			var event api.Event
			data, isData := strings.CutPrefix(line(), "data: ")
			if err := json.Unmarshal([]byte(data), &event); err != nil || !isData || first != "id: "+event.ID || line() != "" {
				s.t.Fatalf("not an event: %s\n%s", first, data)
			}
			events = append(events, event)
		}
	}
	return events
}

func (s eventStream) endsWithNoEvent() {
	s.t.Helper()
	if rest, err := io.ReadAll(s.body); err != nil || strings.Contains(string(rest), "data:") {
		s.t.Fatalf("the stream ended with %q and error %v", rest, err)
	}
}

func sameEvents(t *testing.T, got, want []api.Event) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v\nwant %+v", got, want)
	}
}

func TestStreamGivesWhatTheListGivesAndThenWhatHappens(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		early := f.stream(adminKey, "", "")
		f.keepRoomsFresh()
		f.makeRooms("a", 250)
		late := f.stream(adminKey, "", "")
		f.makeRooms("b", 250)
		f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"a0","phase":"ended","result":{
			"won": "<red>\n", "id": 9007199254740993}}]}`).is(200)
		want := f.listedEvents()
		if want[len(want)-1].Result == nil {
			t.Fatal("the last event has no result")
		}
		sameEvents(t, early.take(len(want)), want)
		sameEvents(t, late.take(len(want)), want)
	})
}

func TestStreamResumesFromLastEventIDBeforeAfter(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		f.makeRooms("a", 4)
		all := f.listedEvents()
		sameEvents(t, f.stream(adminKey, "?after="+all[0].ID, "").take(3), all[1:4])
		sameEvents(t, f.stream(adminKey, "?after="+all[0].ID, all[2].ID).take(1), all[3:4])
		f.do("GET "+fleet+"/events", "", "Accept", "text/event-stream", "Last-Event-ID", "x").is(400, "Last-Event-ID: ")
		f.do("GET "+fleet+"/events?after=x", "", "Accept", "text/event-stream").is(400, "after: ")
	})
}

func TestStreamEndsWhenItsKeyIsRevoked(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	key := f.newKey(api.KeyRequest{Name: "watcher", Role: api.RoleViewer})
	stream := f.stream(key.Key, "", "")
	f.do("DELETE /v1/keys/"+key.ID, "").is(204)
	f.makeRooms("secret", 1)
	stream.endsWithNoEvent()
}

func TestShutdownEndsStreams(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	stream := f.stream(adminKey, "", "")
	f.stop()
	stream.endsWithNoEvent()
}

func TestStreamOutlastsAnOutageOfRedis(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	f := startFront(t, Config{RedisURL: redis.URL()})
	stream := f.stream(adminKey, "", "")
	redis.Kill()
	f.do("GET "+fleet+"/events", "", "Accept", "text/event-stream").is(503)
	if err := redis.Resume(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "Redis", func() bool { return f.do("POST "+fleet+"/heartbeat", oneRoom).status == 200 })
	if event := stream.take(1)[0]; event.Room != "m" {
		t.Fatalf("got %+v", event)
	}
}

// overHTTP10 asks for a path as nginx does by default, and returns the reply's body as it is on the wire.
func (f *front) overHTTP10(path string) *bufio.Reader {
	f.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.URL, "http://"))
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprintf(conn, "GET %s HTTP/1.0\r\nAuthorization: Bearer %s\r\nAccept: text/event-stream\r\n\r\n", path, adminKey)
	reply := textproto.NewReader(bufio.NewReader(conn))
	status, _ := reply.ReadLine()
	header, err := reply.ReadMIMEHeader()
	if err != nil || !strings.HasSuffix(status, "200 OK") || header.Get("Transfer-Encoding")+header.Get("Content-Length") != "" {
		f.t.Fatalf("got %s with %v: %v", status, header, err)
	}
	return reply.R
}

func TestStreamsOverHTTP10HaveNoChunks(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	f.keepRoomsFresh()
	f.makeRooms("a", 2)
	stream := eventStream{t, f.overHTTP10(fleet + "/events")}
	f.makeRooms("b", 2)
	sameEvents(t, stream.take(4), f.listedEvents())

	backup, err := io.ReadAll(f.overHTTP10("/v1/export"))
	if err != nil {
		t.Fatal(err)
	}
	startFront(t, Config{}).do("POST /v1/import", string(backup)).is(200)

	f.stop()
	stream.endsWithNoEvent()
}
