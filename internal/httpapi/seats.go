package httpapi

import (
	"errors"
	"net/http"

	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) reserve(r *request) (any, error) {
	var request api.ReservationRequest
	if err := r.decode(&request); err != nil {
		return nil, err
	}
	reservation, err := a.registry.Reserve(r.context(), r.fleet, request)
	return &reservation, err
}

func (a *API) admit(r *request) (any, error) {
	var request api.AdmitRequest
	if err := r.decode(&request); err != nil {
		return nil, err
	}
	admission, err := a.registry.Admit(r.context(), r.fleet, r.room, request.Ticket)
	// At the door a closed room is a refusal like any other, and elsewhere a conflict.
	if errors.Is(err, api.ErrRoomClosed) {
		err = statusError{err, http.StatusForbidden}
	}
	return admission, err
}

func (a *API) freeReservation(r *request) (any, error) {
	return nil, a.registry.FreeReservation(r.context(), r.fleet, r.id)
}

func (a *API) freeSeat(r *request) (any, error) {
	return nil, a.registry.FreeSeat(r.context(), r.fleet, r.room, r.id)
}

func (a *API) player(r *request) (any, error) {
	if err := r.scopedQuery(&r.fleet.Name, params{}); err != nil {
		return nil, err
	}
	return a.registry.Player(r.context(), r.fleet, r.id)
}

func (a *API) players(r *request) (any, error) {
	var q api.PlayersQuery
	if err := r.scopedQuery(&q.Fleet, params{"q": &q.Search, "limit": &q.Limit, "cursor": &q.Cursor}); err != nil {
		return nil, err
	}
	return a.view.Players(r.context(), r.fleet.Env, q)
}
