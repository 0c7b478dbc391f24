package hathora

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func roomRoutes() []route {
	const v1, v2 = "/rooms/v1/{appId}", "/rooms/v2/{appId}"
	routes := []route{
		{"GET", v2 + "/connectioninfo/{roomId}", anyone, http.StatusOK, onRoom((*API).connectionInfoV2)},
		{"GET", v1 + "/connectioninfo/{roomId}", anyone, http.StatusOK, onRoom((*API).connectionInfoV1)},
		{"POST", v2 + "/create", matchmakers, http.StatusCreated, (*API).createRoomV2},
		{"POST", v1 + "/create", matchmakers, http.StatusCreated, (*API).createRoomV1},
		{"POST", v2 + "/resume/{roomId}", matchmakers, http.StatusOK, onRoom((*API).resumeRoom)},
		{"POST", v2 + "/update/{roomId}", matchmakers, http.StatusNoContent, onRoom((*API).updateRoom)},
	}
	for _, both := range []string{v2, v1} {
		routes = append(routes, []route{
			{"GET", both + "/info/{roomId}", viewers, http.StatusOK, onRoom((*API).roomInfo)},
			{"GET", both + "/list/{processId}/active", viewers, http.StatusOK, listRooms(true)},
			{"GET", both + "/list/{processId}/inactive", viewers, http.StatusOK, listRooms(false)},
			{"POST", both + "/destroy/{roomId}", matchmakers, http.StatusNoContent, onRoom((*API).destroyRoom)},
			{"POST", both + "/suspend/{roomId}", matchmakers, http.StatusNoContent, onRoom((*API).suspendRoom)},
		}...)
	}
	return routes
}

// onRoom answers 404 for an id that no room can have, since few of these operations have a status for bad input.
func onRoom(handle handler) handler {
	return func(a *API, r *request) (any, error) {
		if limits.CheckRoomName(r.id) != nil {
			return nil, noRoom(r)
		}
		return handle(a, r)
	}
}

func noRoom(r *request) error {
	return api.ErrRoomNotFound.Errorf("roomId: this app has no room %s", limits.Quote(r.id))
}

type (
	allocation struct {
		ID            string    `json:"roomAllocationId"`
		ProcessID     string    `json:"processId"`
		ScheduledAt   api.Time  `json:"scheduledAt"`
		UnscheduledAt *api.Time `json:"unscheduledAt"`
	}
	listedRoom struct {
		AppID             string      `json:"appId"`
		RoomID            string      `json:"roomId"`
		Status            api.Status  `json:"status"`
		RoomConfig        string      `json:"roomConfig,omitempty"`
		CurrentAllocation *allocation `json:"currentAllocation"`
	}
	fullRoom struct {
		listedRoom
		Allocations []allocation `json:"allocations"`
	}
)

func showRoom(r *request, room *hosting.AssignedRoom) fullRoom {
	shown := fullRoom{
		listedRoom{AppID: room.Fleet, RoomID: room.Name, Status: room.Status},
		make([]allocation, len(room.Placements)),
	}
	if r.key.SeesConfigs() {
		shown.RoomConfig = agentapi.HathoraConfig(room.Config)
	}
	// The newer SDKs have no word for a suspended room. It too is on no process, and can get one.
	if room.Status != api.StatusActive && room.Status != api.StatusDestroyed {
		shown.Status = "scheduling"
	}
	for i, p := range room.Placements {
		if shown.Allocations[i] = (allocation{p.Session, p.Process, p.PlacedAt, p.LeftAt}); p.LeftAt == nil {
			shown.CurrentAllocation = &shown.Allocations[i]
		}
	}
	return shown
}

func (a *API) roomInfo(r *request) (any, error) {
	room, err := r.hosting().AssignedRoom(r.context(), r.fleet, r.id)
	return showRoom(r, &room), err
}

func listRooms(active bool) handler {
	return func(_ *API, r *request) (any, error) {
		rooms, err := r.hosting().RoomsOfProcess(r.context(), r.fleet, r.id, active)
		list := make([]listedRoom, len(rooms))
		for i := range rooms {
			list[i] = showRoom(r, &rooms[i]).listedRoom
		}
		return list, err
	}
}

func (a *API) createRoom(r *request) (api.Room, error) {
	var body struct {
		Region       string `json:"region"`
		RoomConfig   string `json:"roomConfig"`
		DeploymentID string `json:"deploymentId"`
		// ClientIPs were for Hathora's shield against floods. usher has none.
		ClientIPs []string `json:"clientIPs"`
	}
	err := r.decode(&body)
	name := r.query.Get("roomId")
	config, configErr := configOf(body.RoomConfig)
	if err := cmp.Or(err, checkRoomID(name), configErr, a.regions.checkWanted(body.Region)); err != nil {
		return api.Room{}, err
	}
	request := api.RoomRequest{Name: name, Region: body.Region, Config: config}
	unknown := api.ErrNotFound.Errorf("deploymentId: this app has no deployment %s", limits.Quote(body.DeploymentID))
	if body.DeploymentID != "" {
		request.Version, _ = strconv.Atoi(strings.TrimPrefix(body.DeploymentID, "dep-"))
		if request.Version == 0 || limits.CheckVersion(request.Version) != nil || agentapi.HathoraDeploymentID(request.Version) != body.DeploymentID {
			return api.Room{}, unknown
		}
	}
	room, err := r.hosting().CreateRoom(r.context(), r.fleet, request)
	if request.Version != 0 && errors.Is(err, api.ErrNoDeployment) {
		err = unknown
	}
	return room, inAppWords(err, name)
}

// inAppWords rewords the refusals of a new room that speak of fleets.
func inAppWords(err error, roomID string) error {
	switch {
	case errors.Is(err, api.ErrNoDeployment):
		return api.ErrNoDeployment.Errorf("appId: the app has no deployment yet; createDeployment makes one")
	case errors.Is(err, api.ErrRoomExists) && !strings.HasPrefix(err.Error(), "shortCode"):
		return api.ErrRoomExists.Errorf("roomId: the app has a room %s already", roomID)
	}
	return err
}

func (a *API) createRoomV1(r *request) (any, error) {
	room, err := a.createRoom(r)
	return room.Name, err
}

func (a *API) createRoomV2(r *request) (any, error) {
	room, err := a.createRoom(r)
	return showConnection(room.Name, &api.Connection{Status: room.Status, Process: room.Instance}), err
}

func (a *API) updateRoom(r *request) (any, error) {
	var body struct {
		RoomConfig string `json:"roomConfig"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	// In a struct, "" reads as left out. Here it clears the config.
	var given map[string]string
	if body.RoomConfig == "" && (r.decode(&given) != nil || len(given) == 0) {
		return nil, limits.Field("roomConfig", limits.ErrMissing)
	}
	config, err := configOf(body.RoomConfig)
	if err != nil {
		return nil, err
	}
	return nil, r.hosting().UpdateRoom(r.context(), r.fleet, r.id, api.RoomUpdate{Config: config})
}

func (a *API) destroyRoom(r *request) (any, error) {
	return nil, r.registry().DeleteRoom(r.context(), r.fleet, r.id)
}

func (a *API) suspendRoom(r *request) (any, error) {
	return nil, r.hosting().SuspendRoom(r.context(), r.fleet, r.id)
}
