package httpapi

import "github.com/usher-rooms/usher/registry/api"

func (a *API) startProcess(r *request) (any, error) {
	var request api.ProcessRequest
	if err := r.decode(&request); err != nil {
		return nil, err
	}
	return a.hosting.StartProcess(r.context(), r.target(), request)
}

func (a *API) processes(r *request) (any, error) {
	var q api.ProcessesQuery
	if err := r.query(params{"status": anyCase{&q.Status}, "limit": &q.Limit, "cursor": &q.Cursor}); err != nil {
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

func (a *API) maskLogTails(r *request, processes []api.Process) error {
	for i, p := range processes {
		if p.LogTail == "" {
			continue
		}
		mask, err := a.hosting.Mask(r.context(), r.target(), p.ID)
		if err != nil {
			return err
		}
		processes[i].LogTail = mask(p.LogTail)
	}
	return nil
}

func (a *API) stopProcess(r *request) (any, error) {
	return nil, a.hosting.StopProcess(r.context(), r.target(), r.id)
}
