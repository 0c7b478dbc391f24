//go:build linux

package faults

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/registry/api"
)

// mostInFlight bounds the connections to a front end.
const mostInFlight = 4000

// request is sent by hand, since the client would hide retries.
type request struct {
	method, path string
	// body is sent as JSON, unless it is bytes.
	body any
	// key is the admin's when empty.
	key, idempotencyKey string
	// timeout is when the caller gives up, if sooner than usual.
	timeout time.Duration
}

// answer has the status 0 when none came.
type answer struct {
	status     int
	body       []byte
	retryAfter bool
}

func inFleet(fleet, rest string) string { return "/v1/envs/dev/fleets/" + fleet + rest }

func beatOf(fleet, instance string, rooms ...api.Report) request {
	return request{method: "POST", path: inFleet(fleet, "/heartbeat"), key: serverKey, body: api.Beat{Instance: instance, Rooms: rooms}}
}

func reservationOf(fleet string, party api.ReservationRequest) request {
	return request{method: "POST", path: inFleet(fleet, "/reservations"), body: party}
}

func onRoom(method, fleet, room, rest string) request {
	return request{method: method, path: inFleet(fleet, "/rooms/"+room+rest)}
}

// send makes one attempt.
func (s *studio) send(front int, r request) answer {
	out, in := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(out)
	defer fasthttp.ReleaseResponse(in)
	out.Header.SetMethod(r.method)
	out.SetRequestURI("http://" + s.fronts[front%2].address + r.path)
	out.Header.Set("Authorization", "Bearer "+cmp.Or(r.key, adminKey))
	if r.idempotencyKey != "" {
		out.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	body, raw := r.body.([]byte)
	if !raw && r.body != nil {
		body, _ = json.Marshal(r.body)
	}
	out.SetBodyRaw(body)
	if err := s.http.DoTimeout(out, in, cmp.Or(r.timeout, patience/2)); err != nil {
		return answer{body: []byte(err.Error())}
	}
	return answer{in.StatusCode(), append([]byte(nil), in.Body()...), len(in.Header.Peek("Retry-After")) > 0}
}

// insist repeats a request, on each front end in turn, until its outcome is known. It also
// returns how many attempts were in vain, and adds each to the tallies as it fails.
func (s *studio) insist(front int, r request, tallies ...*atomic.Int64) (a answer, vain int) {
	for deadline := time.Now().Add(patience); ; time.Sleep(min(time.Duration(vain-1)*20*time.Millisecond, 200*time.Millisecond)) {
		if a = s.send(front+vain, r); !a.unknown() {
			return a, vain
		}
		for _, tally := range tallies {
			tally.Add(1)
		}
		if vain++; time.Now().After(deadline) {
			s.t.Errorf("%s %s was never answered: %s", r.method, r.path, a)
			return a, vain
		}
	}
}

// succeed is insist for a request that must not be refused.
func (s *studio) succeed(front int, r request) answer {
	s.t.Helper()
	a, _ := s.insist(front, r)
	if !a.ok() {
		s.t.Errorf("%s %s: %s", r.method, r.path, a)
	}
	return a
}

func (a answer) ok() bool { return a.status/100 == 2 }

func (a answer) unknown() bool { return a.status == 0 || a.status == fasthttp.StatusServiceUnavailable }

// code is "" for a success.
func (a answer) code() api.Code {
	if a.ok() {
		return ""
	}
	return cmp.Or(decode[api.Error](a).Code, api.ErrUnavailable)
}

func (a answer) String() string { return fmt.Sprintf("%d %s", a.status, a.body) }

// decode gives the zero value for anything but JSON.
func decode[T any](a answer) (value T) {
	json.Unmarshal(a.body, &value)
	return value
}
