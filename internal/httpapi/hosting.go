package httpapi

import (
	"errors"
	"slices"
	"strconv"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/httpio"
	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) deploy(r *request) (any, error) {
	var request api.DeploymentRequest
	if err := r.decode(&request); err != nil {
		return nil, err
	}
	return a.hosting.Deploy(r.context(), r.target(), request, r.keyReach())
}

func (a *API) activate(r *request) (any, error) {
	version, err := strconv.Atoi(r.id)
	if err != nil {
		return nil, api.ErrNotFound.Errorf("%s is not the version of a deployment", limits.Quote(r.id))
	}
	if err := r.decode(&struct{}{}); err != nil {
		return nil, err
	}
	return a.hosting.Activate(r.context(), r.target(), version)
}

func (a *API) deployments(r *request) (any, error) {
	deployments, err := a.hosting.Deployments(r.context(), r.target())
	for i := 0; i < len(deployments) && r.key.Role != api.RoleAdmin; i++ {
		deployments[i].Env = nil
	}
	return api.DeploymentList{Deployments: deployments}, err
}

func (a *API) createRoom(r *request) (any, error) {
	var request api.RoomRequest
	if err := r.decode(&request); err != nil {
		return nil, err
	}
	return a.hosting.CreateRoom(r.context(), r.target(), request)
}

func (a *API) updateRoom(r *request) (any, error) {
	var body struct {
		api.RoomUpdate
		Nulls []string `json:"-" lenient:"nulls"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	// A body that was left empty by mistake must not wipe the config.
	if body.Config == nil && body.Nulls == nil {
		return nil, limits.Field("config", errors.New("is required; null takes the room's config away"))
	}
	return nil, a.hosting.UpdateRoom(r.context(), r.target(), r.room, body.RoomUpdate)
}

func (a *API) roomPlacements(r *request) (any, error) {
	placements, err := a.hosting.RoomPlacements(r.context(), r.target(), r.room)
	return api.RoomPlacementList{Placements: placements}, err
}

func (a *API) connection(r *request) (any, error) {
	var waitMS int
	if err := r.query(params{"wait_ms": &waitMS}); err != nil {
		return nil, err
	}
	if waitMS == 0 {
		return a.hosting.Connection(r.context(), a.open, r.target(), r.room, 0)
	}
	patience, leave, admitted := a.waits.Enter(a.open, r.target().String())
	defer leave()
	connection, err := a.hosting.Connection(r.context(), patience, r.target(), r.room, waitMS)
	if err == nil && !admitted && connection.Status == api.StatusStarting {
		err = httpio.ErrNoWait
	}
	return connection, err
}

func (a *API) suspendRoom(r *request) (any, error) {
	if err := r.decode(&struct{}{}); err != nil {
		return nil, err
	}
	return nil, a.hosting.SuspendRoom(r.context(), r.target(), r.room)
}

func (a *API) startProcess(r *request) (any, error) {
	var request api.ProcessRequest
	if err := r.decode(&request); err != nil {
		return nil, err
	}
	return a.hosting.StartProcess(r.context(), r.target(), request)
}

func (a *API) processes(r *request) (any, error) {
	var q api.ProcessesQuery
	if err := r.query(params{"status": &q.Status, "limit": &q.Limit, "cursor": &q.Cursor}); err != nil {
		return nil, err
	}
	page, err := a.hosting.Processes(r.context(), r.target(), q)
	if err == nil {
		err = a.maskLogTails(r, page.Processes)
	}
	return page, err
}

func (a *API) process(r *request) (any, error) {
	process, err := a.hosting.Process(r.context(), r.target(), r.id)
	one := []api.Process{process}
	if err == nil {
		err = a.maskLogTails(r, one)
	}
	return one[0], err
}

func (a *API) processPlacements(r *request) (any, error) {
	placements, err := a.hosting.ProcessPlacements(r.context(), r.target(), r.id)
	return api.RoomPlacementList{Placements: placements}, err
}

func (a *API) usage(r *request) (any, error) {
	return a.hosting.Usage(r.context(), r.target(), r.id)
}

// maskFor returns what hides a fleet's secrets in its output from all but an admin.
func (a *API) maskFor(r *request) (hosting.Mask, error) {
	if r.key.Role == api.RoleAdmin {
		return hosting.Unmasked, nil
	}
	return a.hosting.Mask(r.context(), r.target())
}

func (a *API) maskLogTails(r *request, processes []api.Process) error {
	if !slices.ContainsFunc(processes, func(p api.Process) bool { return p.LogTail != "" }) {
		return nil
	}
	mask, err := a.maskFor(r)
	for i := 0; i < len(processes) && err == nil; i++ {
		processes[i].LogTail = mask(processes[i].LogTail)
	}
	return err
}

func (a *API) stopProcess(r *request) (any, error) {
	return nil, a.hosting.StopProcess(r.context(), r.target(), r.id)
}
