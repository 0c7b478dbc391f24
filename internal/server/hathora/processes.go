package hathora

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

const latestProcesses = 10

func processRoutes() []route {
	const v1, v2, v3 = "/processes/v1/{appId}", "/processes/v2/{appId}", "/processes/v3/apps/{appId}/processes"
	return []route{
		// These two come before the route that would take their last word for an id.
		{"GET", v3 + "/latest", viewers, http.StatusOK, listProcesses(processAsV3)},
		{"GET", v3 + "/count", viewers, http.StatusOK, (*API).countProcesses},
		{"GET", v3 + "/{processId}", viewers, http.StatusOK, getProcess(processAsV3)},
		{"GET", v3 + "/process/{processId}/metrics", viewers, http.StatusOK, (*API).processMetrics},
		{"POST", v3 + "/regions/{region}", admins, http.StatusCreated, createProcess(processAsV3)},
		{"POST", v3 + "/{processId}/stop", admins, http.StatusNoContent, (*API).stopProcess},

		{"GET", v2 + "/list/latest", viewers, http.StatusOK, listProcesses(processAsV2)},
		{"GET", v2 + "/count", viewers, http.StatusOK, (*API).countProcesses},
		{"GET", v2 + "/info/{processId}", viewers, http.StatusOK, getProcess(processAsV2)},
		{"POST", v2 + "/create/{region}", admins, http.StatusCreated, createProcess(processAsV2)},
		{"POST", v2 + "/stop/{processId}", admins, http.StatusNoContent, (*API).stopProcess},

		{"GET", v1 + "/info/{processId}", viewers, http.StatusOK, getProcess(processAsV1)},
	}
}

func getProcess(shape processShape) handler {
	return func(a *API, r *request) (any, error) {
		p, err := r.hosting().Process(r.context(), r.fleet, r.id)
		return shape(r.fleet.Name, &p), cmp.Or(err, a.regions.checkFound("process", p.Region))
	}
}

func createProcess(shape processShape) handler {
	return func(a *API, r *request) (any, error) {
		if err := a.regions.checkWanted(r.id); err != nil {
			return nil, err
		}
		p, err := r.hosting().StartProcess(r.context(), r.fleet, api.ProcessRequest{Region: r.id})
		return shape(r.fleet.Name, &p), err
	}
}

func (a *API) stopProcess(r *request) (any, error) {
	return nil, r.hosting().StopProcess(r.context(), r.fleet, r.id)
}

func listProcesses(shape processShape) handler {
	return func(a *API, r *request) (any, error) {
		newest, err := a.newestProcesses(r)
		shown := make([]any, len(newest))
		for i := range shown {
			shown[i] = shape(r.fleet.Name, &newest[i])
		}
		return shown, err
	}
}

func (a *API) newestProcesses(r *request) (newest []api.Process, err error) {
	err = a.findProcesses(r, func(p *api.Process) (more bool) {
		// The stopped come by when they stopped, and none was made later than that.
		latest := cmp.Or(p.StoppedAt, &p.CreatedAt)
		if len(newest) == latestProcesses && latest.Before(newest[latestProcesses-1].CreatedAt.Time) {
			return false
		}
		newest = append(slices.DeleteFunc(newest, func(q api.Process) bool { return q.ID == p.ID }), *p)
		slices.SortStableFunc(newest, func(p, q api.Process) int { return q.CreatedAt.Compare(p.CreatedAt.Time) })
		newest = newest[:min(len(newest), latestProcesses)]
		return true
	})
	return newest, err
}

func (a *API) countProcesses(r *request) (any, error) {
	found := map[string]bool{}
	err := a.findProcesses(r, func(p *api.Process) bool {
		found[p.ID] = true
		return true
	})
	return map[string]int{"count": len(found)}, err
}
