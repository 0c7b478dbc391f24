package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const secret = "usher_secret_of_the_test"

// script is a server that gives its answers in turn, and then repeats the last.
type script struct {
	*Client
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
	waits    []time.Duration
}

func play(t *testing.T, answers ...http.HandlerFunc) *script {
	s := new(script)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		answer := answers[min(len(s.requests), len(answers)-1)]
		s.requests, s.bodies = append(s.requests, r), append(s.bodies, string(body))
		s.mu.Unlock()
		answer(w, r)
	}))
	// On a connection that it has used before, net/http makes retries of its own.
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	s.Client, _ = New(Options{URL: server.URL, Key: secret})
	s.wait = func(ctx context.Context, d time.Duration) error {
		s.waits = append(s.waits, d)
		return ctx.Err()
	}
	return s
}

// sent returns a header of each request so far.
func (s *script) sent(header string) (values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		values = append(values, r.Header.Get(header))
	}
	return values
}

func (s *script) attempts() int { return len(s.sent("")) }

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var (
	success = answer(200, `{"key":"k"}`)
	away    = answer(503, `{"code":"unavailable","message":"Redis is away"}`)
	party   = api.ReservationRequest{Players: []string{"p"}}
)

func TestCallThatCreatesOrRedeemsKeepsOneKeyAndBodyThroughItsAttempts(t *testing.T) {
	for name, call := range map[string]func(*script) error{
		"reserve": func(s *script) error { _, err := s.Reserve(t.Context(), "f", party); return err },
		"admit":   func(s *script) error { _, err := s.Admit(t.Context(), "f", "r", "t"); return err },
		"key":     func(s *script) error { _, err := s.CreateKey(t.Context(), api.KeyRequest{}); return err },
		"deploy":  func(s *script) error { _, err := s.Deploy(t.Context(), "f", api.DeploymentRequest{}); return err },
		"build": func(s *script) error {
			_, err := s.UploadBuild(t.Context(), "f", strings.NewReader("tar"), 3)
			return err
		},
		"room": func(s *script) error { _, err := s.CreateRoom(t.Context(), "f", api.RoomRequest{}); return err },
	} {
		s := play(t, hangUp, away, answer(502, "<html>"), success)
		if err := errors.Join(call(s), call(s)); err != nil {
			t.Fatal(name, err)
		}
		keys := s.sent("Idempotency-Key")
		if len(keys) != 5 || keys[0] == "" || keys[4] == keys[0] || len(slices.Compact(keys[:4])) != 1 {
			t.Errorf("%s sent the keys %q", name, s.sent("Idempotency-Key"))
		}
		if bodies := slices.Compact(s.bodies); len(bodies) != 1 || bodies[0] == "" {
			t.Errorf("%s sent the bodies %q", name, bodies)
		}
	}
}

func TestCallerCanSupplyTheIdempotencyKey(t *testing.T) {
	s := play(t, away, success)
	s.Reserve(WithIdempotencyKey(t.Context(), "mine"), "f", party)
	if keys := s.sent("Idempotency-Key"); !slices.Equal(keys, []string{"mine", "mine"}) {
		t.Fatal(keys)
	}
}

func TestRetriesAreBoundedAndBackOff(t *testing.T) {
	s := play(t, away)
	_, err := s.Room(t.Context(), "f", "r")
	if !errors.Is(err, api.ErrUnavailable) || s.attempts() != maxAttempts || !slices.IsSorted(s.waits) || s.waits[0] == 0 {
		t.Fatalf("%v after %d attempts and the waits %v", err, s.attempts(), s.waits)
	}
}

func TestRetryAfterIsObeyedOrEndsTheCall(t *testing.T) {
	s := play(t, answer(429, "", "Retry-After", "3"), answer(429, "", "Retry-After", "3600"), success)
	_, err := s.Fleets(t.Context())
	if !errors.Is(err, api.ErrRateLimited) || len(s.waits) != 1 || s.waits[0] < 3*time.Second {
		t.Fatalf("%v after the waits %v", err, s.waits)
	}
}

func TestRefusalIsTypedAndNotRetried(t *testing.T) {
	s := play(t, answer(409, `{"code":"no_room","message":"none fits"}`))
	_, err := s.Reserve(t.Context(), "f", party)
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Message != "none fits" || !errors.Is(err, api.ErrNoRoom) || s.attempts() != 1 {
		t.Fatalf("%v after %d attempts", err, s.attempts())
	}
}

func TestBeatIsNotRetried(t *testing.T) {
	s := play(t, away, success)
	if _, err := s.Beat(t.Context(), "f", api.Beat{}); !errors.Is(err, api.ErrUnavailable) {
		t.Fatal(err)
	}
}

func TestDeleteIsRepeatedOnlyWhenItSurelyHadNoEffect(t *testing.T) {
	for name, c := range map[string]struct {
		first    http.HandlerFunc
		attempts int
	}{"lost": {hangUp, 1}, "unavailable": {away, 1}, "rate limited": {answer(429, ""), 2}} {
		s := play(t, c.first, answer(202, ""))
		if err := s.DeleteRoom(t.Context(), "f", "r"); s.attempts() != c.attempts || (err == nil) != (c.attempts == 2) {
			t.Errorf("%s: %v after %d attempts", name, err, s.attempts())
		}
	}
}

func TestTransportFailureIsUnavailableAndKeepsItsCause(t *testing.T) {
	s := play(t, success)
	cause, dials := &net.OpError{Op: "dial", Err: errors.New("no route")}, 0
	s.calls.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		dials++
		return nil, cause
	}}
	err := s.DeleteRoom(t.Context(), "f", "r")
	if _, typed := errors.AsType[*api.Error](err); !typed || !errors.Is(err, api.ErrUnavailable) || !errors.Is(err, cause) || dials != maxAttempts {
		t.Fatalf("%v after %d dials", err, dials)
	}
}

func TestEndOfTheContextEndsTheRetries(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := play(t, away)
	s.wait = func(ctx context.Context, _ time.Duration) error { cancel(); return sleep(ctx, time.Hour) }
	if _, err := s.Fleets(ctx); !errors.Is(err, context.Canceled) || !errors.Is(err, api.ErrUnavailable) || s.attempts() != 1 {
		t.Fatalf("%v after %d attempts", err, s.attempts())
	}
}

func TestRedirectIsNotTakenForSuccess(t *testing.T) {
	s := play(t, answer(301, "", "Location", "/elsewhere"), success)
	if err := s.DeleteRoom(t.Context(), "f", "r"); err == nil || s.attempts() != 1 {
		t.Fatalf("%v after %d attempts", err, s.attempts())
	}
}

func TestNewKeyWhoseSecretWasLostIsAnError(t *testing.T) {
	key, err := play(t, hangUp, answer(201, `{"id":"key_1"}`)).CreateKey(t.Context(), api.KeyRequest{})
	if key.ID != "key_1" || !errors.Is(err, api.ErrUnavailable) {
		t.Fatal(key, err)
	}
}

func TestNoErrorShowsTheKey(t *testing.T) {
	var errs []error
	for _, a := range []http.HandlerFunc{hangUp, answer(400, secret), answer(401, `{"code":"unauthorized","message":"`+secret+`"}`)} {
		_, err := play(t, a).Fleets(t.Context())
		errs = append(errs, err)
	}
	for _, options := range []Options{{URL: secret}, {URL: "http://u:" + secret + "@usher.test"}, {URL: "http://usher.test", Key: secret + "\nx"}} {
		_, err := New(options)
		errs = append(errs, err)
	}
	for i, err := range errs {
		if err == nil || strings.Contains(fmt.Sprintf("%+v", err), secret) {
			t.Errorf("%d: %v", i, err)
		}
	}
}

func TestEmptyNameIsRefusedAndCannotReachAnotherRoute(t *testing.T) {
	s := play(t, success)
	_, playerErr := s.Player(t.Context(), "")
	for _, err := range []error{playerErr, s.RemovePlayer(t.Context(), "f", "r", ""), s.DeleteRoom(t.Context(), "f", ""), s.DeleteFleet(t.Context(), "")} {
		if !errors.Is(err, api.ErrInvalidRequest) || s.attempts() != 0 {
			t.Errorf("%v after %d attempts", err, s.attempts())
		}
	}
}
