package cli

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	rawLog   = "a\tb\r\n\x1b]0;title\a玩家\xff\u009b\u202e\rover\n\xe7\r"
	shownLog = "a\tb\n\\u001b]0;title\\u0007玩家\ufffd\\u009b\\u202e\\u000dover\n\ufffd\\u000d"
)

// logShell has the process p1, which writes rawLog and then does what end does.
func logShell(t *testing.T, end func(*http.Request)) (shell, *screen) {
	return routedShell(t, map[string]any{
		"GET F/processes/p1": api.Process{ID: "p1"},
		"GET F/processes/p1/logs": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			io.WriteString(w, rawLog)
			w.(http.Flusher).Flush()
			end(r)
		},
		"GET F/rooms/m":      startingRoom,
		"GET F/rooms/theirs": api.Room{Hosting: api.HostingExternal, Instance: "p1"},
		"GET F/rooms/asleep": api.Room{Hosting: api.HostingPooled, Status: api.StatusSuspended},
		"GET F/rooms/{name}": api.ErrRoomNotFound.Errorf("no such room"),
	})
}

func TestLogOfAProcessOrItsRoomReachesAPipeUnchanged(t *testing.T) {
	s, asked := logShell(t, func(*http.Request) {})
	for _, line := range []string{"logs arena/p1", "logs arena/m --tail 0 -f"} {
		if stdout := s.ok(line); stdout != rawLog {
			t.Errorf("%s: %q", line, stdout)
		}
	}
	s.has(asked.String(), "p1/logs GET", "p1/logs?follow=true&tail=0")
}

func TestLogsSaysWhyThereIsNone(t *testing.T) {
	s, _ := logShell(t, nil)
	for name, cause := range map[string]string{"theirs": "is external", "asleep": "suspended and in no process", "typo": "no process or room typo"} {
		_, stderr := s.exits(exitFailed, "logs arena/"+name)
		s.has(stderr, cause)
	}
}

func TestFollowedLogIsWrittenAsItComesUntilAnInterrupt(t *testing.T) {
	s, _ := logShell(t, func(r *http.Request) { <-r.Context().Done() })
	out, stop := s.start("logs -f arena/p1")
	s.awaits(out, rawLog)
	if code := stop(); code != 0 || out.String() != rawLog {
		t.Fatalf("exit %d: %q", code, out)
	}
}

func TestLogThatBreaksOffIsAnOutage(t *testing.T) {
	s, _ := logShell(t, func(*http.Request) { panic(http.ErrAbortHandler) })
	s.exits(exitOutage, "logs -f arena/p1")
}

func TestLogIsMadePrintableHoweverItIsSplit(t *testing.T) {
	const times = 5000
	for _, split := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		var shown strings.Builder
		err := copyPrintable(&shown, split(strings.NewReader(strings.Repeat(rawLog, times))))
		if err != nil || shown.String() != strings.Repeat(shownLog, times) {
			t.Errorf("%.200q, %v", &shown, err)
		}
	}
}
