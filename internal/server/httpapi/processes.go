package httpapi

import "github.com/usher-rooms/usher/registry/api"

func (a *API) startProcess(r *request, request api.ProcessRequest) (any, error) {
	return r.hosting().StartProcess(r.context(), r.fleet, request)
}

func (a *API) processes(r *request) (any, error) {
	var q api.ProcessesQuery
	if err := r.query(params{"status": anyCase{&q.Status}, "machine": &q.Machine, "limit": &q.Limit, "cursor": &q.Cursor}); err != nil {
		return nil, err
	}
	page, err := r.hosting().Processes(r.context(), r.fleet, q)
	if err == nil {
		err = a.maskLogTails(r, page.Processes)
	}
	return page, err
}

func (a *API) process(r *request) (any, error) {
	process, err := r.hosting().Process(r.context(), r.fleet, r.id)
	one := []api.Process{process}
	if err == nil {
		err = a.maskLogTails(r, one)
	}
	return one[0], err
}

func (a *API) processPlacements(r *request) (any, error) {
	placements, err := r.hosting().ProcessPlacements(r.context(), r.fleet, r.id)
	return api.RoomPlacementList{Placements: placements}, err
}

func (a *API) usage(r *request) (any, error) {
	return r.hosting().Usage(r.context(), r.fleet, r.id)
}

func (a *API) maskLogTails(r *request, processes []api.Process) error {
	for i, p := range processes {
		if p.LogTail == "" {
			continue
		}
		mask, err := r.hosting().Mask(r.context(), r.fleet, p.ID)
		if err != nil {
			return err
		}
		processes[i].LogTail = mask(p.LogTail)
	}
	return nil
}

func (a *API) stopProcess(r *request) (any, error) {
	return nil, r.hosting().StopProcess(r.context(), r.fleet, r.id)
}
