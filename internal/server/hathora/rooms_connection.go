package hathora

import (
	"errors"

	"github.com/usher-rooms/usher/registry/api"
)

type connectionInfo struct {
	RoomID    string     `json:"roomId"`
	Status    api.Status `json:"status"`
	ProcessID string     `json:"processId,omitempty"`
	// Port must be left out while the room starts: the SDK refuses a null here.
	Port       *exposedPort  `json:"exposedPort,omitempty"`
	ExtraPorts []exposedPort `json:"additionalExposedPorts"`
}

func showConnection(room string, c *api.Connection) connectionInfo {
	info := connectionInfo{RoomID: room, Status: api.StatusStarting, ProcessID: c.Process, ExtraPorts: []exposedPort{}}
	if c.Status == api.StatusActive {
		info.Status = c.Status
		info.Port, info.ExtraPorts = exposedPorts(c.Host, c.Port, api.Transport(c.Transport), c.ExtraPorts)
	}
	return info
}

// connect wakes a room that is suspended, and does not wait for it.
func (a *API) connect(r *request) (connectionInfo, error) {
	ctx := r.context()
	c, err := r.hosting().Connection(ctx, ctx, r.fleet, r.id, 0)
	if external := c.Status == api.StatusActive && c.Process == ""; external {
		return connectionInfo{}, noRoom(r)
	}
	return showConnection(r.id, &c), err
}

// connectAnyone is connect for a caller with no key, who learns nothing of processes and machines: the
// cause of a failure may quote a game server or its build.
func (a *API) connectAnyone(r *request) (connectionInfo, error) {
	info, err := a.connect(r)
	info.ProcessID = ""
	if errors.Is(err, api.ErrRoomDestroyed) {
		err = api.ErrRoomDestroyed.Errorf("room %s was destroyed", r.id)
	} else if errors.Is(err, api.ErrNoCapacity) {
		err = api.ErrNoCapacity.Errorf("room %s is suspended, and no process can take it now; try again later", r.id)
	}
	return info, err
}

func (a *API) resumeRoom(r *request) (any, error) { return a.connect(r) }

func (a *API) connectionInfoV2(r *request) (any, error) { return a.connectAnyone(r) }

func (a *API) connectionInfoV1(r *request) (any, error) {
	info, err := a.connectAnyone(r)
	reply := map[string]any{"roomId": info.RoomID, "status": info.Status}
	if port := info.Port; port != nil {
		reply["host"], reply["port"], reply["transportType"] = port.Host, port.Port, port.TransportType
	}
	return reply, err
}
