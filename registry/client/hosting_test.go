package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

var (
	starting = answer(200, `{"status":"starting"}`)
	active   = answer(200, `{"status":"active","port":7777}`)
)

func second[T any](_ T, err error) error { return err }

// slow answers after the limit that impatient sets.
func slow(answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		answer(w, r)
	}
}

func (s *script) impatient() *script {
	s.Client, _ = New(Options{URL: s.url, Key: secret, HTTPClient: &http.Client{Timeout: time.Millisecond}})
	return s
}

func TestHostingCallsReachTheirRoutes(t *testing.T) {
	s, ctx := play(t, answer(200, "{}", "Content-Type", "text/plain")), t.Context()
	const f = "/v1/envs/dev/fleets/f"
	for want, call := range map[string]func() error{
		"POST " + f + "/deployments":            func() error { return second(s.Deploy(ctx, "f", api.DeploymentRequest{})) },
		"GET " + f + "/deployments":             func() error { return second(s.Deployments(ctx, "f")) },
		"POST " + f + "/deployments/2/activate": func() error { return second(s.Activate(ctx, "f", 2)) },
		"POST " + f + "/builds":                 func() error { return second(s.UploadBuild(ctx, "f", strings.NewReader("tar"), 3)) },
		"POST " + f + "/rooms":                  func() error { return second(s.CreateRoom(ctx, "f", api.RoomRequest{})) },
		"GET " + f + "/rooms/r/connection":      func() error { return second(s.Connection(ctx, "f", "r", 0)) },
		"POST " + f + "/rooms/r/suspend":        func() error { return s.SuspendRoom(ctx, "f", "r") },
		"GET " + f + "/free-rooms?version=3":    func() error { return second(s.FreeRooms(ctx, "f", api.FreeRoomsQuery{Version: 3})) },
		"GET " + f + "/processes/p":             func() error { return second(s.Process(ctx, "f", "p")) },
		"DELETE " + f + "/processes/p":          func() error { return s.StopProcess(ctx, "f", "p") },
		"PATCH " + f + "/rooms/r":               func() error { return s.UpdateRoom(ctx, "f", "r", api.RoomUpdate{}) },
		"GET " + f + "/rooms/r/placements":      func() error { return second(s.RoomPlacements(ctx, "f", "r")) },
		"POST " + f + "/processes":              func() error { return second(s.StartProcess(ctx, "f", api.ProcessRequest{})) },
		"GET " + f + "/processes/p/placements":  func() error { return second(s.ProcessPlacements(ctx, "f", "p")) },
		"GET " + f + "/processes/p/usage":       func() error { return second(s.ProcessUsage(ctx, "f", "p")) },
		"GET /v1/machines":                      func() error { return second(s.Machines(ctx)) },
		"POST /v1/machines/m/drain":             func() error { return s.DrainMachine(ctx, "m") },
		"DELETE /v1/machines/m/drain":           func() error { return s.UndrainMachine(ctx, "m") },
		"DELETE /v1/machines/m":                 func() error { return s.DeleteMachine(ctx, "m") },
		"PATCH " + f + "/deployments/2":         func() error { return second(s.Scale(ctx, "f", 2, api.DeploymentScale{})) },
		"POST " + f + "/webhook/test":           func() error { return second(s.TestWebhook(ctx, "f")) },
		"GET /v1/regions":                       func() error { return second(s.Regions(ctx)) },
		"GET " + f + "/processes?cursor=c&limit=2&status=live": func() error {
			return second(s.ProcessPage(ctx, "f", api.ProcessesQuery{Status: "live", Limit: 2, Cursor: "c"}))
		},
		"GET " + f + "/processes/p/logs?follow=true&tail=0": func() error {
			return second(s.Logs(ctx, "f", "p", api.LogsQuery{Follow: true, Tail: new(0)}))
		},
	} {
		err := call()
		if last := s.requests[s.attempts()-1]; err != nil || last.Method+" "+last.RequestURI != want {
			t.Errorf("%s %s, want %s: %v", last.Method, last.RequestURI, want, err)
		}
	}
}

func TestStartThatIsSentAgainAsksForTheSameProcess(t *testing.T) {
	s := play(t, away, answer(201, `{"id":"p"}`))
	process, err := s.StartProcess(t.Context(), "f", api.ProcessRequest{Region: "eu"})
	if keys := s.sent("Idempotency-Key"); err != nil || process.ID != "p" || len(keys) != 2 || keys[0] == "" || keys[0] != keys[1] {
		t.Fatal(process, err, keys)
	}
}

func TestNoCapacityIsReturnedAtOnce(t *testing.T) {
	s := play(t, answer(503, `{"code":"no_capacity","message":"eu is full"}`, "Retry-After", "1"))
	for _, err := range []error{
		second(s.CreateRoom(t.Context(), "f", api.RoomRequest{})),
		second(s.Reserve(t.Context(), "f", party)),
		second(s.Connection(t.Context(), "f", "r", time.Hour)),
	} {
		if !errors.Is(err, api.ErrNoCapacity) || errors.Is(err, api.ErrUnavailable) || s.attempts() != 3 {
			t.Errorf("%v after %d attempts", err, s.attempts())
		}
	}
}

func TestLongWaitIsMadeOfCallsThatTheRouteTakes(t *testing.T) {
	s := play(t, starting, away, starting, active)
	if connection, err := s.Connection(t.Context(), "f", "r", time.Hour); err != nil || connection.Port != 7777 || s.attempts() != 4 {
		t.Fatal(connection, err, s.attempts())
	}
	for _, r := range s.requests {
		if r.URL.RawQuery != "wait_ms=60000" {
			t.Error(r.URL)
		}
	}
}

func TestWaitThatRunsOutGivesTheStatus(t *testing.T) {
	s := play(t, starting)
	s.wait = sleep
	// Each answer comes early, and the next call is spaced from it.
	connection, err := s.Connection(t.Context(), "f", "r", 300*time.Millisecond)
	if err != nil || connection.Status != api.StatusStarting || s.attempts() > 3 {
		t.Fatal(connection, err, s.attempts())
	}
	if asked, _ := strconv.Atoi(s.requests[0].URL.Query().Get("wait_ms")); asked > 300 {
		t.Fatal(asked)
	}
}

func TestEndOfTheContextEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := play(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := s.Connection(ctx, "f", "r", time.Hour); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestWaitUploadAndLogOutlastTheLimitOfAnAttempt(t *testing.T) {
	s, ctx := play(t, slow(answer(200, `{"status":"active"}`, "Content-Type", "text/plain"))).impatient(), t.Context()
	if err := errors.Join(
		second(s.Connection(ctx, "f", "r", time.Minute)),
		second(s.UploadBuild(ctx, "f", strings.NewReader("tar"), 3)),
		second(s.Logs(ctx, "f", "p", api.LogsQuery{})),
	); err != nil {
		t.Fatal(err)
	}
	silent := play(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).impatient()
	if err := silent.Health(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal("the limit is not in force:", err)
	}
}

func TestFileIsUploadedAgainFromWhereItStood(t *testing.T) {
	s, file := play(t, away, answer(201, `{"id":"b"}`)), strings.NewReader("..tar")
	file.Seek(2, io.SeekStart)
	if build, err := s.UploadBuild(t.Context(), "f", file, 3); err != nil || build.ID != "b" || !slices.Equal(s.sent("Content-Length"), []string{"3", "3"}) || !slices.Equal(s.bodies, []string{"tar", "tar"}) {
		t.Fatal(build, err, s.bodies)
	}
}

func TestStreamIsUploadedOnce(t *testing.T) {
	s := play(t, away, success)
	_, err := s.UploadBuild(t.Context(), "f", io.MultiReader(strings.NewReader("tar")), -1)
	if !errors.Is(err, api.ErrUnavailable) || s.attempts() != 1 || s.bodies[0] != "tar" {
		t.Fatal(err, s.bodies)
	}
}

func TestBuildThatCannotBeReadIsNoOutage(t *testing.T) {
	cause := errors.New("the disk failed")
	_, err := play(t, success).UploadBuild(t.Context(), "f", io.MultiReader(strings.NewReader("t"), iotest.ErrReader(cause)), -1)
	if !errors.Is(err, cause) || errors.Is(err, api.ErrUnavailable) {
		t.Fatal(err)
	}
}

func TestLogThatBreaksOffIsNotTakenForItsEnd(t *testing.T) {
	s := play(t, away, answer(200, "one\n", "Content-Type", "text/plain; charset=utf-8", "Content-Length", "100"))
	log, err := s.Logs(t.Context(), "f", "p", api.LogsQuery{})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if text, err := io.ReadAll(log); string(text) != "one\n" || !errors.Is(err, api.ErrUnavailable) {
		t.Fatalf("%q, %v", text, err)
	}
}

func TestWebPageIsNotTakenForALog(t *testing.T) {
	s := play(t, answer(200, "<html>", "Content-Type", "text/html"))
	if _, err := s.Logs(t.Context(), "f", "p", api.LogsQuery{}); !errors.Is(err, api.ErrInvalidRequest) {
		t.Fatal(err)
	}
}
