//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	webhookName = "Webhook: 500 events a second, to a receiver that takes 20 ms"
	// Each beat makes and ends so many rooms, which is two events for each.
	eventRate, roomsInBeat = 500, 5
	receiverTakes          = 20 * time.Millisecond
	// mostGrowth, in ms, is less than the sender's pause between two looks at the log.
	mostGrowth = 100
)

// receiver notes the lag of each event, in order of arrival.
type receiver struct {
	mu sync.Mutex
	// stages counts the starts and ends of each room's requests, which must not overlap.
	stages map[string]int
	lags   []float64
	err    error
}

func (v *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var event api.Event
	err := json.NewDecoder(request.Body).Decode(&event)
	v.mu.Lock()
	if want := map[api.EventType]int{api.EventRoomCreated: 0, api.EventRoomRemoved: 2}; err == nil && v.stages[event.Room] != want[event.Type] {
		err = fmt.Errorf("%s of room %s came out of order, or twice", event.Type, event.Room)
	}
	if v.err == nil {
		v.err = err
	}
	v.stages[event.Room]++
	v.lags = append(v.lags, msSince(event.At.Time))
	v.mu.Unlock()

	time.Sleep(receiverTakes)
	v.mu.Lock()
	v.stages[event.Room]++
	v.mu.Unlock()
}

// await returns the lags once so many events have come.
func (v *receiver) await(r *rig, count int) (lags []float64) {
	r.poll(receiverTakes, patience, fmt.Sprintf("fewer than %d events came", count), func() bool {
		v.mu.Lock()
		defer v.mu.Unlock()
		check(v.err)
		lags = v.lags
		return len(lags) >= count
	})
	return lags
}

func measureWebhook(r *rig) []row {
	own := r.another()
	own.startUsher("--webhook-allow-private")
	v := &receiver{stages: map[string]int{}}
	server := httptest.NewServer(v)
	defer server.Close()
	const fleet = "/v1/envs/bench/fleets/arena"
	own.admin("PATCH", fleet, map[string]api.Webhook{"webhook": {URL: server.URL, Secret: own.adminKey}}, nil)

	const every = time.Second * 2 * roomsInBeat / eventRate
	beats, began := int(r.hold/every), time.Now()
	for i := range beats {
		time.Sleep(time.Until(began.Add(time.Duration(i) * every)))
		var reply api.BeatReply
		own.admin("POST", fleet+"/heartbeat", shortMatches(i), &reply)
		if len(reply.Errors) > 0 {
			failf("a beat was refused: %s", reply.Errors[0].Message)
		}
	}
	lags := v.await(r, 2*roomsInBeat*beats)
	fifth := len(lags) / 5
	first, last := median(lags[:fifth]), median(lags[len(lags)-fifth:])
	return []row{{
		measure: webhookName, usher: fmt.Sprintf("%s/s; lag at last %.0f ms", thousands(float64(len(lags))/time.Since(began).Seconds()), last),
		yardstick: fmt.Sprintf("lag at first %.0f ms", first), result: fmt.Sprintf("%+.0f ms", last-first),
		target: fmt.Sprintf("at most +%d ms", mostGrowth), missed: last-first > mostGrowth,
	}}
}

// shortMatches is a beat whose rooms each begin and end in it.
func shortMatches(number int) api.Beat {
	beat := api.Beat{Instance: fmt.Sprint("pod-", number%50)}
	for i := range roomsInBeat {
		name := fmt.Sprint("match-", number, "-", i)
		beat.Rooms = append(beat.Rooms, api.Report{Name: name, Session: "s", Capacity: 8},
			api.Report{Name: name, Session: "s", Phase: api.PhaseEnded, Result: []byte(`{"winner":"red"}`)})
	}
	return beat
}
