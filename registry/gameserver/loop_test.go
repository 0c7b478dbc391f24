package gameserver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// metronome stands in for usher under synctest's clock, and notes when beats come.
type metronome struct {
	down bool

	mu    sync.Mutex
	times []time.Time
}

func (m *metronome) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/commands") {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	m.mu.Lock()
	m.times = append(m.times, time.Now())
	m.mu.Unlock()
	if m.down {
		return nil, errors.New("down")
	}
	time.Sleep(30 * time.Millisecond)
	return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(`{"next_beat_ms":1000}`))}, nil
}

// gaps plays a minute at 100 ticks a second, and returns the times between its beats.
func (m *metronome) gaps(t *testing.T, tick func(*Room, int)) (gaps []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		s, err := New(Options{URL: "http://usher.invalid", Key: "k", Fleet: "f", Instance: "i", HTTPClient: &http.Client{Transport: m}, OnError: func(error) {}})
		if err != nil {
			t.Fatal(err)
		}
		room, _ := s.AddRoom(RoomOptions{Name: "m"})
		for i := range 6000 {
			tick(room, i)
			time.Sleep(10 * time.Millisecond)
		}
		s.abandon()
		<-s.stopped
	})
	for i, at := range m.times[1:] {
		gaps = append(gaps, at.Sub(m.times[i]))
	}
	return gaps
}

func TestQuietServerBeatsWithJitterAndNeverLate(t *testing.T) {
	distinct := map[time.Duration]bool{}
	for _, gap := range new(metronome).gaps(t, func(room *Room, _ int) { room.SetStudioState("the same") }) {
		if distinct[gap] = true; gap < 800*time.Millisecond || gap > time.Second {
			t.Fatalf("a gap of %v on an interval of 1 s", gap)
		}
	}
	if len(distinct) < 50 {
		t.Fatalf("only %d different gaps in a minute", len(distinct))
	}
}

func churn(room *Room, tick int) { room.SetStudioState(fmt.Sprint(tick)) }

func TestBusyServerBeatsTenTimesASecond(t *testing.T) {
	if n := len(new(metronome).gaps(t, churn)); n < 590 || n > 600 {
		t.Fatalf("%d beats in a minute", n)
	}
}

func TestBusyServerBacksOffInAnOutageButKeepsTrying(t *testing.T) {
	if gaps := (&metronome{down: true}).gaps(t, churn); len(gaps) < 15 || len(gaps) > 22 {
		t.Fatalf("gaps: %v", gaps)
	}
}
