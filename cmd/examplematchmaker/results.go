package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"slices"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/usher-rooms/usher/registry/api"
)

const keptResults = 100

// results keeps the last matches' ends, where a real matchmaker would update its ratings.
type results struct {
	verifier *standardwebhooks.Webhook

	mu   sync.Mutex
	ends []api.Event
}

func (s *results) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		// The signature covers the bytes as they came, so check it before decoding.
		err = s.verifier.Verify(body, r.Header)
	}
	if err != nil {
		reply(w, http.StatusUnauthorized, api.ErrUnauthorized.Errorf("%v", err))
		return
	}
	var event api.Event
	if err := json.Unmarshal(body, &event); err != nil {
		reply(w, http.StatusBadRequest, api.ErrInvalidRequest.Errorf("%v", err))
		return
	}
	if event.Type == api.EventRoomRemoved {
		s.add(event)
	}
	// Other events are accepted too: usher sends nothing later about a room until this one is taken.
	w.WriteHeader(http.StatusNoContent)
}

func (s *results) add(end api.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An event can come twice.
	if slices.ContainsFunc(s.ends, func(known api.Event) bool { return known.ID == end.ID }) {
		return
	}
	log.Printf("room %s is over (%s): %s", end.Room, end.Reason, end.Result)
	s.ends = append(s.ends[max(0, len(s.ends)+1-keptResults):], end)
}

func (s *results) list(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	ends := append([]api.Event{}, s.ends...)
	s.mu.Unlock()
	reply(w, http.StatusOK, map[string]any{"results": ends})
}
