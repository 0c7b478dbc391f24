package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"time"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// seats finds players a room.
type seats struct {
	usher *client.Client
	fleet string
}

type seat struct {
	Room string `json:"room"`
	api.Connect
	Ticket string `json:"ticket"`
}

func (s *seats) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A real matchmaker takes the player from their sign-in, and checks its bans and rate limits here.
	var request struct {
		Player string `json:"player"`
		Room   string `json:"room"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		reply(w, http.StatusBadRequest, api.ErrInvalidRequest.Errorf(`send {"player": "NAME"}: %v`, err))
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	reservation, err := s.usher.Reserve(ctx, s.fleet, api.ReservationRequest{Players: []string{request.Player}, Room: request.Room})
	if err == nil {
		reply(w, http.StatusOK, seat{reservation.Room.Name, reservation.Room.Connect, reservation.Tickets[0].Ticket})
	} else if refusal, ok := errors.AsType[*api.Error](err); ok && playerStatus[refusal.Code] != 0 {
		reply(w, playerStatus[refusal.Code], refusal)
	} else {
		log.Printf("no seat could be reserved: %v", err)
		reply(w, http.StatusServiceUnavailable, api.ErrUnavailable.Errorf("try again shortly"))
	}
}

// playerStatus has the refusals that a player can act on. Any other is the studio's to fix.
var playerStatus = map[api.Code]int{
	api.ErrInvalidRequest:  http.StatusBadRequest,
	api.ErrRemovedFromRoom: http.StatusForbidden,
	api.ErrRoomNotFound:    http.StatusNotFound,
	api.ErrNoRoom:          http.StatusConflict,
	api.ErrRoomFull:        http.StatusConflict,
	api.ErrRoomClosed:      http.StatusConflict,
	api.ErrRoomStale:       http.StatusConflict,
}
