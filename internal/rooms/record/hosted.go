package record

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// lua/rooms/lib/reports.lua knows the form of a process's id too.
const (
	processPrefix = "proc_"
	idBytes       = 8
)

func randomHex() string {
	raw := make([]byte, idBytes)
	rand.Read(raw)
	return hex.EncodeToString(raw)
}

// NewProcessID makes the id of a hosted process.
func NewProcessID() string { return processPrefix + randomHex() }

// NewSession makes the session of one assignment of a room.
func NewSession() string { return randomHex() }

// newRoomName makes the name of a hosted room that was given none.
func newRoomName() string { return "room-" + randomHex() }

// IsProcessID reports whether an instance has the form that only hosted processes may have.
func IsProcessID(instance string) bool {
	digits, ok := strings.CutPrefix(instance, processPrefix)
	return ok && len(digits) == 2*idBytes && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

// hostedState is state.hosted of lua/hosting/lib/hosted.lua.
type hostedState struct {
	Version int         `json:"version"`
	Runtime api.Runtime `json:"runtime"`
	Ready   int64       `json:"ready"`
	SDK     bool        `json:"sdk"`
	Status  api.Status  `json:"status"`
	Reason  string      `json:"reason"`
	Error   string      `json:"error"`
	Waiting string      `json:"waiting"`
}

func (h *hostedState) apply(room *api.Room) {
	room.Version, room.TakesCommands, room.Hosting = &h.Version, h.SDK, api.HostingPooled
	if h.Runtime == api.RuntimeContainer || h.Runtime == api.RuntimeKubernetes {
		room.Hosting = api.HostingManaged
	}
	switch h.Status {
	case api.StatusSuspended:
		room.Status, room.Heartbeat, room.Error = h.Status, api.HeartbeatStale, h.Error
		room.Instance, room.Session = "", ""
	case api.StatusDestroyed:
		room.Status, room.Heartbeat, room.Error, room.EndReason = h.Status, api.HeartbeatStale, h.Error, h.Reason
	default:
		if h.Ready == 0 {
			room.Status, room.Waiting = api.StatusStarting, h.Waiting
		}
		if room.Instance == "" {
			room.InstanceRooms = 0
		}
	}
}

// Hosted is a room as its process is told of it (hosted.describe in lua/hosting/lib/hosted.lua).
type Hosted struct{ Room, Config string }

// Shown reads the room.
func (h Hosted) Shown() api.HostedRoom {
	room := Room("", h.Room, 0)
	return api.HostedRoom{
		Name: room.Name, Session: room.Session, Capacity: room.Capacity, Attributes: room.Attributes, Private: room.Private,
		Config: Raw(h.Config), Teams: teamsOf(room.Teams),
	}
}

// Raw returns a user's JSON as it was stored, or nil for "".
func Raw(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}
