package httpapi

import (
	"net/http"

	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) deleteRoom(r *request) (any, error) {
	var force bool
	if r.http.QueryArgs().Has("force") {
		if err := r.query(params{"force": &force}); err != nil {
			return nil, err
		}
	}
	if !force {
		return nil, r.registry().DeleteRoom(r.context(), r.fleet, r.room)
	} else if err := r.key.CheckRole(admins); err != nil {
		return nil, err
	}
	return nil, r.registry().ForceOutRoom(r.context(), r.fleet, r.room)
}

func (a *API) removePlayer(r *request) (any, error) {
	return nil, r.registry().RemovePlayer(r.context(), r.fleet, r.room, r.id)
}

func (a *API) kickPlayer(r *request, _ struct{}) (any, error) {
	return nil, r.registry().KickPlayer(r.context(), r.fleet, r.room, r.id)
}

func (a *API) restorePlayer(r *request) (any, error) {
	undone, err := r.registry().RestorePlayer(r.context(), r.fleet, r.room, r.id)
	return undoReply(undone, "the player was not removed from this room"), err
}

func (a *API) drainRoom(r *request, drain api.RoomDrain) (any, error) {
	return nil, r.registry().DrainRoom(r.context(), r.fleet, r.room, drain)
}

// undoReply has no body for an undo that ended something, and otherwise says why it did not.
func undoReply(undone bool, otherwise string) any {
	if undone {
		return nil
	}
	return withStatus{http.StatusOK, api.NothingUndone{Message: "nothing was undone: " + otherwise}}
}

func (a *API) undrainRoom(r *request) (any, error) {
	undone, err := r.registry().UndrainRoom(r.context(), r.fleet, r.room)
	return undoReply(undone, "the room has no drain of its own, or is closing already"), err
}

// fleetDrain takes its filters from the query too, since some clients cannot give a DELETE a
// body, and a filter that went unread would widen the request to the whole fleet.
func fleetDrain(r *request) (drain api.FleetDrain, err error) {
	if err = r.query(params{"instance": filter{&drain.Instance}, "region": filter{&drain.Region}, "version": filter{&drain.Version}}); err == nil {
		err = r.decode(&drain)
	}
	return drain, err
}

func (a *API) drainFleet(r *request) (any, error) {
	drain, err := fleetDrain(r)
	if err != nil {
		return nil, err
	}
	return r.registry().DrainFleet(r.context(), r.fleet, drain)
}

func (a *API) undrainFleet(r *request) (any, error) {
	drain, err := fleetDrain(r)
	if err != nil {
		return nil, err
	}
	undone, err := r.registry().UndrainFleet(r.context(), r.fleet, drain)
	return undoReply(undone, "no drain with these filters is in force"), err
}

func (a *API) audit(r *request) (any, error) {
	var q api.AuditQuery
	if err := r.scopedQuery(&q.Fleet, params{"limit": &q.Limit, "cursor": &q.Cursor}); err != nil {
		return nil, err
	}
	return r.registry().Audit(r.context(), r.fleet.Env, q)
}
