package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// seats finds players a room.
type seats struct {
	usher  *client.Client
	fleet  string
	create bool
}

// query is what a player asks for.
type query struct {
	Player  string   `json:"player"`
	Room    string   `json:"room"`
	Regions []string `json:"regions"`
	// Latencies is what [client.Client.Latencies] measured on the player's machine.
	Latencies map[string]float64 `json:"latencies"`
}

type seat struct {
	Room string `json:"room"`
	api.Connect
	Ticket string `json:"ticket"`
}

func (s *seats) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A real matchmaker takes the player from their sign-in, and checks its bans and rate limits here.
	var request query
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		reply(w, http.StatusBadRequest, api.ErrInvalidRequest.Errorf(`send {"player": "NAME"}: %v`, err))
		return
	}
	found, err := s.find(r.Context(), request)
	if err == nil {
		reply(w, http.StatusOK, found)
	} else if refusal, ok := errors.AsType[*api.Error](err); ok && playerStatus[refusal.Code] != 0 {
		reply(w, playerStatus[refusal.Code], refusal)
	} else {
		log.Printf("no seat could be reserved: %v", err)
		reply(w, http.StatusServiceUnavailable, api.ErrUnavailable.Errorf("try again shortly"))
	}
}

func (s *seats) find(ctx context.Context, q query) (seat, error) {
	const startPatience = 2 * time.Minute
	party := api.ReservationRequest{Players: []string{q.Player}, Room: q.Room, Regions: q.Regions, Create: s.create}
	if len(q.Latencies) > 0 {
		party.Latencies = map[string]map[string]float64{q.Player: q.Latencies}
	}
	reserving, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	reservation, err := s.usher.Reserve(reserving, s.fleet, party)
	if err != nil {
		return seat{}, err
	}
	room := reservation.Room
	if room.Status != api.StatusActive {
		// The seat is held while the room's server starts.
		connection, err := s.usher.Connection(ctx, s.fleet, room.Name, startPatience)
		if err != nil {
			return seat{}, err
		}
		if connection.Status != api.StatusActive {
			return seat{}, fmt.Errorf("room %q is still %s after %v", room.Name, connection.Status, startPatience)
		}
		room.Connect = api.Connect{Host: connection.Host, Port: connection.Port, Transport: connection.Transport}
	}
	return seat{room.Name, room.Connect, reservation.Tickets[0].Ticket}, nil
}

// playerStatus has the refusals that a player can act on. Any other is the studio's to fix.
var playerStatus = map[api.Code]int{
	api.ErrInvalidRequest:  http.StatusBadRequest,
	api.ErrRemovedFromRoom: http.StatusForbidden,
	api.ErrRoomNotFound:    http.StatusNotFound,
	api.ErrNoRoom:          http.StatusConflict,
	api.ErrRoomFull:        http.StatusConflict,
	api.ErrRoomClosed:      http.StatusConflict,
	api.ErrNoCapacity:      http.StatusServiceUnavailable,
	api.ErrRoomStale:       http.StatusConflict,
}
