package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func stream(text string) http.HandlerFunc { return answer(200, text, "Content-Type", eventStream) }

func event(id string) string { return "id: " + id + "\ndata: {\"id\":\"" + id + "\"}\n\n" }

var revoked = answer(401, `{"code":"unauthorized","message":"revoked"}`)

func followAll(ctx context.Context, s *script, after string) (ids []string, last error) {
	for event, err := range s.Events(ctx, "f", after) {
		if last = err; err == nil {
			ids = append(ids, event.ID)
		}
	}
	return ids, last
}

func TestEventsResumeAfterTheLastWholeEventUntilARefusal(t *testing.T) {
	large := "data: {\"id\":\"3\",\r\ndata: \"result\":\"" + strings.Repeat("x", 100<<10) + "\"}\r\n\r\n"
	s := play(t, stream(": hello\n\n"+event("2")+"id: 3\ndata: {\"id\":\"3\"}\n"), hangUp, away, away, away, away, stream(large), revoked)
	ids, err := followAll(t.Context(), s, "1")
	if !slices.Equal(ids, []string{"2", "3"}) || !errors.Is(err, api.ErrUnauthorized) {
		t.Fatal(ids, err)
	}
	if resumed := strings.Join(s.sent("Last-Event-ID"), ""); resumed != "12222223" {
		t.Fatal(resumed)
	}
}

func TestEventsLeaveAConnectionThatHasGoneSilent(t *testing.T) {
	s := play(t, func(w http.ResponseWriter, r *http.Request) {
		stream("")(w, r)
		io.WriteString(w, ": hello\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}, revoked)
	s.maxSilence = 200 * time.Millisecond
	if _, err := followAll(t.Context(), s, ""); !errors.Is(err, api.ErrUnauthorized) {
		t.Fatal(err)
	}
}

func TestEventsEndQuietlyWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := play(t, stream(event("1")), func(http.ResponseWriter, *http.Request) { cancel() })
	if ids, err := followAll(ctx, s, ""); len(ids) != 1 || err != nil {
		t.Fatal(ids, err)
	}
}
