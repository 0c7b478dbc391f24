package record

import (
	"cmp"
	"fmt"

	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Plan is a hosted room to be made (lua/hosting/lib/hosted.lua).
type Plan struct {
	Name       string `json:"name"`
	Capacity   *int   `json:"capacity,omitempty"`
	Private    string `json:"private"`
	Attributes string `json:"attributes"`
	Hashes     string `json:"hashes"`
	Version    int    `json:"version,omitempty"`
	Config     string `json:"config,omitempty"`
	Teams      []Team `json:"teams,omitempty"`
	// Kinds has the kind of each value of the config (lua/hosting/lib/configs.lua).
	Kinds map[string]string `json:"kinds,omitempty"`
	// Session is for a room that an agent restores.
	Session string `json:"session,omitempty"`
}

// CheckedPlan returns the plan of a room whose name and version were checked. With no name, it gets one. An error's
// field has the prefix.
func CheckedPlan(prefix string, room *api.RoomRequest) (Plan, error) {
	attributes, capacity := Attributes(room.Attributes), *cmp.Or(room.Capacity, new(int))
	sum, teamsErr := limits.NewTeamCapacity(prefix, room.Teams, capacity)
	plan := Plan{
		Name: room.Name, Capacity: room.Capacity, Private: flag(room.Private), Version: room.Version, Teams: Teams(room.Teams),
		Attributes: string(appendAttributes(nil, attributes)), Hashes: Hashes(attributes),
		Config: string(room.Config), Kinds: placeholder.ReadConfig(room.Config).Kinds(),
	}
	if plan.Name == "" {
		plan.Name = newRoomName()
	}
	if plan.Teams != nil {
		plan.Capacity = &sum
	}
	var configErr error
	if len(room.Config) > limits.Config {
		configErr = fmt.Errorf("takes %d bytes, and the limit is %d", len(room.Config), limits.Config)
	}
	return plan, cmp.Or(
		limits.Field(prefix+"capacity", limits.CheckRange(int64(capacity), 0, limits.Capacity)),
		limits.Field(prefix+"attributes", CheckAttributes(attributes)),
		limits.Field(prefix+"config", configErr),
		teamsErr,
	)
}
