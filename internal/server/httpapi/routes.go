package httpapi

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	envPath     = "/v1/envs/{env}"
	fleetPath   = envPath + "/fleets/{fleet}"
	roomPath    = fleetPath + "/rooms/{name}"
	buildsPath  = fleetPath + "/builds"
	savesPath   = fleetPath + "/saves"
	machinePath = "/v1/machines/{id}"
	publicPath  = "/v1/public/{env}/{fleet}/rooms"
)

// Who may use a route, beside an admin.
var (
	anyone      []api.Role
	admins      = []api.Role{}
	servers     = []api.Role{api.RoleServer}
	agents      = []api.Role{api.RoleAgent}
	matchmakers = []api.Role{api.RoleMatchmaker}
	everyRole   = []api.Role{api.RoleViewer, api.RoleServer, api.RoleMatchmaker, api.RoleAgent, api.RoleModerator, api.RoleDeployer}
	viewers     = []api.Role{api.RoleViewer, api.RoleMatchmaker, api.RoleModerator, api.RoleDeployer}
	moderators  = []api.Role{api.RoleModerator}
	deployers   = []api.Role{api.RoleDeployer}
	closers     = []api.Role{api.RoleMatchmaker, api.RoleModerator}
)

// Route is one operation of the API.
type Route struct {
	Method, Path string
	// Roles may use the route, as may an admin. Nil means that it needs no key.
	Roles []api.Role
	// Status is that of a success.
	Status int
	handle func(*API, *request) (any, error)
}

// Routes lists the API. A request takes the first that fits, so the busiest come first.
func Routes() []Route {
	return []Route{
		{"POST", fleetPath + "/heartbeat", servers, http.StatusOK, (*API).beat},
		{"POST", fleetPath + "/reservations", matchmakers, http.StatusCreated, withBody((*API).reserve)},
		{"POST", roomPath + "/admit", servers, http.StatusOK, withBody((*API).admit)},
		{"DELETE", fleetPath + "/reservations/{id}", matchmakers, http.StatusNoContent, (*API).freeReservation},
		{"DELETE", roomPath + "/seats/{player}", matchmakers, http.StatusNoContent, (*API).freeSeat},
		{"GET", fleetPath + "/instances/{instance}/commands", servers, http.StatusOK, (*API).commands},
		{"GET", publicPath, anyone, http.StatusOK, (*API).publicRooms},
		{"OPTIONS", publicPath, anyone, http.StatusNoContent, (*API).publicPreflight},

		{"GET", roomPath + "/connection", matchmakers, http.StatusOK, (*API).connection},
		{"POST", fleetPath + "/rooms", matchmakers, http.StatusCreated, withBody((*API).createRoom)},
		{"POST", roomPath + "/suspend", matchmakers, http.StatusNoContent, (*API).suspendRoom},
		{"POST", machinePath + "/report", agents, http.StatusOK, (*API).reportMachine},
		{"POST", machinePath + "/poll", agents, http.StatusOK, (*API).pollMachine},
		{"POST", machinePath + "/logs", agents, http.StatusNoContent, (*API).answerLogs},
		{"POST", machinePath + "/last-log", agents, http.StatusNoContent, (*API).keepLastLog},
		{"GET", "/v1/regions", anyone, http.StatusOK, (*API).regions},

		{"GET", fleetPath + "/free-rooms", viewers, http.StatusOK, (*API).freeRooms},
		{"GET", roomPath, viewers, http.StatusOK, (*API).room},
		{"GET", envPath + "/rooms", viewers, http.StatusOK, (*API).rooms},
		{"GET", envPath + "/summary", viewers, http.StatusOK, (*API).summary},
		{"GET", fleetPath + "/events", viewers, http.StatusOK, (*API).events},

		{"GET", envPath + "/players/{player}", viewers, http.StatusOK, (*API).player},
		{"GET", envPath + "/players", viewers, http.StatusOK, (*API).players},

		{"PATCH", roomPath, matchmakers, http.StatusNoContent, (*API).updateRoom},
		{"GET", roomPath + "/placements", viewers, http.StatusOK, (*API).roomPlacements},
		{"DELETE", roomPath, closers, http.StatusAccepted, (*API).deleteRoom},
		{"DELETE", roomPath + "/players/{player}", moderators, http.StatusNoContent, (*API).removePlayer},
		{"POST", roomPath + "/players/{player}/kick", moderators, http.StatusNoContent, withBody((*API).kickPlayer)},
		{"DELETE", roomPath + "/removals/{player}", moderators, http.StatusNoContent, (*API).restorePlayer},
		{"POST", roomPath + "/console", admins, http.StatusNoContent, withBody((*API).console)},
		{"POST", roomPath + "/drain", admins, http.StatusAccepted, withBody((*API).drainRoom)},
		{"DELETE", roomPath + "/drain", admins, http.StatusNoContent, (*API).undrainRoom},
		{"POST", fleetPath + "/drain", admins, http.StatusAccepted, (*API).drainFleet},
		{"DELETE", fleetPath + "/drain", admins, http.StatusNoContent, (*API).undrainFleet},
		{"GET", envPath + "/audit", admins, http.StatusOK, (*API).audit},

		{"GET", "/v1/envs", viewers, http.StatusOK, (*API).envs},
		{"GET", envPath + "/fleets", viewers, http.StatusOK, (*API).fleets},
		{"GET", fleetPath, viewers, http.StatusOK, (*API).fleet},
		{"PATCH", fleetPath, admins, http.StatusOK, withBody((*API).updateFleet)},
		{"POST", fleetPath + "/webhook/test", admins, http.StatusOK, (*API).testWebhook},
		{"DELETE", fleetPath, admins, http.StatusNoContent, (*API).deleteFleet},

		{"PATCH", fleetPath + "/deployments/{version}", deployers, http.StatusOK, withBody((*API).scale)},
		{"POST", buildsPath, deployers, http.StatusCreated, (*API).uploadBuild},
		{"POST", savesPath, agents, http.StatusCreated, (*API).uploadBuild},
		{"GET", buildsPath + "/{id}", agents, http.StatusOK, (*API).downloadBuild},
		{"POST", buildsPath + "/{id}/run", deployers, http.StatusOK, (*API).runBuild},
		{"POST", fleetPath + "/deployments", deployers, http.StatusCreated, withBody((*API).deploy)},
		{"GET", fleetPath + "/deployments", viewers, http.StatusOK, (*API).deployments},
		{"POST", fleetPath + "/deployments/{version}/activate", deployers, http.StatusOK, (*API).activate},
		{"POST", fleetPath + "/processes", admins, http.StatusCreated, withBody((*API).startProcess)},
		{"GET", fleetPath + "/processes", viewers, http.StatusOK, (*API).processes},
		{"GET", fleetPath + "/processes/{id}", viewers, http.StatusOK, (*API).process},
		{"DELETE", fleetPath + "/processes/{id}", admins, http.StatusAccepted, (*API).stopProcess},
		{"GET", fleetPath + "/processes/{id}/logs", viewers, http.StatusOK, (*API).logs},
		{"GET", fleetPath + "/processes/{id}/placements", viewers, http.StatusOK, (*API).processPlacements},
		{"GET", fleetPath + "/processes/{id}/usage", viewers, http.StatusOK, (*API).usage},
		{"GET", "/v1/machines", viewers, http.StatusOK, (*API).machines},
		{"POST", machinePath + "/drain", agents, http.StatusAccepted, withBody((*API).drainMachine)},
		{"DELETE", machinePath, admins, http.StatusNoContent, (*API).deleteMachine},
		{"DELETE", machinePath + "/drain", admins, http.StatusNoContent, (*API).undrainMachine},

		{"POST", "/v1/keys", admins, http.StatusCreated, withBody((*API).createKey)},
		{"GET", "/v1/keys", admins, http.StatusOK, (*API).listKeys},
		{"GET", "/v1/keys/self", everyRole, http.StatusOK, (*API).ownKey},
		{"DELETE", "/v1/keys/{id}", admins, http.StatusNoContent, (*API).revokeKey},

		{"GET", "/v1/export", admins, http.StatusOK, (*API).exportBackup},
		{"POST", "/v1/import", admins, http.StatusOK, (*API).importBackup},

		{"GET", "/metrics", viewers, http.StatusOK, (*API).scrape},
		{"GET", "/healthz", anyone, http.StatusOK, (*API).health},
		{"GET", "/readyz", anyone, http.StatusOK, (*API).ready},
	}
}

// withBody decodes the request's body for a handler.
func withBody[B any](handle func(*API, *request, B) (any, error)) func(*API, *request) (any, error) {
	return func(a *API, r *request) (any, error) {
		var body B
		if err := r.decode(&body); err != nil {
			return nil, err
		}
		return handle(a, r, body)
	}
}

// withStatus is a success whose status is not its route's usual one.
type withStatus struct {
	status int
	body   any
}

// statuses gives each error code its status. A code that is not here is a conflict.
var statuses = map[api.Code]int{
	api.ErrInvalidRequest:      http.StatusBadRequest,
	api.ErrUnauthorized:        http.StatusUnauthorized,
	api.ErrForbidden:           http.StatusForbidden,
	api.ErrRemovedFromRoom:     http.StatusForbidden,
	api.ErrTicketInvalid:       http.StatusForbidden,
	api.ErrTicketExpired:       http.StatusForbidden,
	api.ErrTicketUsed:          http.StatusForbidden,
	api.ErrNotFound:            http.StatusNotFound,
	api.ErrRoomNotFound:        http.StatusNotFound,
	api.ErrMethodNotAllowed:    http.StatusMethodNotAllowed,
	api.ErrRoomDestroyed:       http.StatusGone,
	api.ErrNoCapacity:          http.StatusServiceUnavailable,
	api.ErrTooLarge:            http.StatusRequestEntityTooLarge,
	api.ErrIdempotencyMismatch: http.StatusUnprocessableEntity,
	api.ErrRateLimited:         http.StatusTooManyRequests,
	api.ErrInternal:            http.StatusInternalServerError,
	api.ErrUnavailable:         http.StatusServiceUnavailable,
}

// statusError is a refusal whose status on one route is not its code's usual one.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

func statusOf(err error, code api.Code) int {
	if own := (statusError{}); errors.As(err, &own) {
		return own.status
	}
	return cmp.Or(statuses[code], http.StatusConflict)
}
