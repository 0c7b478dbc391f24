package httpapi

import (
	"errors"
	"slices"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) createRoom(r *request, request api.RoomRequest) (any, error) {
	return r.hosting().CreateRoom(r.context(), r.fleet, request)
}

func (a *API) updateRoom(r *request) (any, error) {
	var body struct {
		api.RoomUpdate
		Nulls []string `json:"-" lenient:"nulls"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if slices.Contains(body.Nulls, "config") {
		body.Config = []byte("null")
	}
	if slices.Contains(body.Nulls, "attributes") {
		body.Attributes = map[string]string{}
	}
	// A body that was left empty by mistake must not wipe the config.
	if body.Config == nil && body.ChangesConfig() {
		return nil, limits.Field("body", errors.New("needs config, private, attributes or capacity; a config of null takes the room's away"))
	}
	return nil, r.hosting().UpdateRoom(r.context(), r.fleet, r.room, body.RoomUpdate)
}

func (a *API) console(r *request, input api.ConsoleInput) (any, error) {
	return nil, r.hosting().Console(r.context(), r.fleet, r.room, input)
}

func (a *API) roomPlacements(r *request) (any, error) {
	placements, err := r.hosting().RoomPlacements(r.context(), r.fleet, r.room)
	return api.RoomPlacementList{Placements: placements}, err
}

func (a *API) connection(r *request) (any, error) {
	var waitMS int
	if err := r.query(params{"wait_ms": &waitMS}); err != nil {
		return nil, err
	}
	if waitMS == 0 {
		return r.hosting().Connection(r.context(), a.open, r.fleet, r.room, 0)
	}
	r.mayWait()
	patience, leave, admitted := a.waits.Enter(a.open, r.fleet.String())
	defer leave()
	connection, err := r.hosting().Connection(r.context(), patience, r.fleet, r.room, waitMS)
	if err == nil && !admitted && connection.Status == api.StatusStarting {
		err = httpio.ErrNoWait
	}
	return connection, err
}

func (a *API) suspendRoom(r *request) (any, error) {
	if err := r.decode(&struct{}{}); err != nil {
		return nil, err
	}
	return nil, r.hosting().SuspendRoom(r.context(), r.fleet, r.room)
}
