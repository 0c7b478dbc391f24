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
	usher      *client.Client
	fleet      string
	create     bool
	widenEvery time.Duration
}

// query is what a player asks for.
type query struct {
	Player  string   `json:"player"`
	Room    string   `json:"room"`
	Regions []string `json:"regions"`
	// Latencies is what [client.Client.Latencies] measured on the player's machine.
	Latencies map[string]float64 `json:"latencies"`
}

// answer has the first player's ticket, and those of the whole party.
type answer struct {
	Room string `json:"room"`
	api.Connect
	Team    string       `json:"team,omitempty"`
	Ticket  string       `json:"ticket"`
	Tickets []api.Ticket `json:"tickets"`
}

// handler serves one way of reserving.
func handler[Q any](s *seats, reserve func(context.Context, Q) (api.Reservation, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// A real matchmaker takes the player from their sign-in, and checks its bans and rate limits here.
		var request Q
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			reply(w, http.StatusBadRequest, api.ErrInvalidRequest.Errorf("the body is not this route's JSON: %v", err))
			return
		}
		reservation, err := reserve(r.Context(), request)
		if err == nil {
			err = s.awaitAddress(r.Context(), &reservation.Room)
		}
		if room := reservation.Room; err == nil {
			reply(w, http.StatusOK, answer{room.Name, room.Connect, reservation.Team, reservation.Tickets[0].Ticket, reservation.Tickets})
		} else if refusal, ok := errors.AsType[*api.Error](err); ok && playerStatus[refusal.Code] != 0 {
			reply(w, playerStatus[refusal.Code], refusal)
		} else {
			log.Printf("no seat could be reserved: %v", err)
			reply(w, http.StatusServiceUnavailable, api.ErrUnavailable.Errorf("try again shortly"))
		}
	}
}

func (s *seats) play(ctx context.Context, q query) (api.Reservation, error) {
	party := api.ReservationRequest{Players: []string{q.Player}, Room: q.Room, Regions: q.Regions, Create: s.create}
	if len(q.Latencies) > 0 {
		party.Latencies = map[string]map[string]float64{q.Player: q.Latencies}
	}
	return s.usher.Reserve(ctx, s.fleet, party)
}

// awaitAddress waits for a room whose server is still starting. Its seats are held meanwhile.
func (s *seats) awaitAddress(ctx context.Context, room *api.Room) error {
	const patience = 2 * time.Minute
	if room.Status == api.StatusActive {
		return nil
	}
	connection, err := s.usher.Connection(ctx, s.fleet, room.Name, patience)
	if err == nil && connection.Status != api.StatusActive {
		return fmt.Errorf("room %q is still %s after %v", room.Name, connection.Status, patience)
	}
	room.Connect = api.Connect{Host: connection.Host, Port: connection.Port, Transport: connection.Transport}
	return err
}

// playerStatus has the refusals that a player can act on. Any other is the studio's to fix.
var playerStatus = map[api.Code]int{
	api.ErrInvalidRequest:  http.StatusBadRequest,
	api.ErrRemovedFromRoom: http.StatusForbidden,
	api.ErrRoomNotFound:    http.StatusNotFound,
	api.ErrNoRoom:          http.StatusConflict,
	api.ErrPlayerInMatch:   http.StatusConflict,
	api.ErrRoomFull:        http.StatusConflict,
	api.ErrRoomClosed:      http.StatusConflict,
	api.ErrNoCapacity:      http.StatusServiceUnavailable,
	api.ErrRoomStale:       http.StatusConflict,
}
