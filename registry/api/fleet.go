package api

import "encoding/json"

// Fleet is one game server program: its counts and its settings.
type Fleet struct {
	Env  string `json:"env"`
	Name string `json:"name"`
	// Rooms counts live rooms, StaleRooms among them.
	Rooms      int `json:"rooms"`
	StaleRooms int `json:"stale_rooms"`
	Players    int `json:"players"`
	Held       int `json:"held"`

	BeatIntervalMS int64 `json:"beat_interval_ms"`
	StaleAfterMS   int64 `json:"stale_after_ms"`
	RemoveAfterMS  int64 `json:"remove_after_ms"`
	// MaxRooms is 0 for no limit.
	MaxRooms int64 `json:"max_rooms"`
}

// FleetUpdate changes the settings that it names, and leaves the rest.
type FleetUpdate struct {
	BeatIntervalMS *int64 `json:"beat_interval_ms,omitempty"`
	StaleAfterMS   *int64 `json:"stale_after_ms,omitempty"`
	RemoveAfterMS  *int64 `json:"remove_after_ms,omitempty"`
	MaxRooms       *int64 `json:"max_rooms,omitempty"`
	// Defaults lists, by their JSON names, the settings to put back to their defaults.
	Defaults []string `json:"-" lenient:"nulls"`
}

// MarshalJSON writes each of Defaults as null.
func (u FleetUpdate) MarshalJSON() ([]byte, error) {
	type plain FleetUpdate
	set, err := json.Marshal(plain(u))
	if err != nil {
		return nil, err
	}
	fields := map[string]json.RawMessage{}
	for _, name := range u.Defaults {
		fields[name] = nil
	}
	if err := json.Unmarshal(set, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// FleetList holds an environment's fleets.
type FleetList struct {
	Fleets []Fleet `json:"fleets"`
}

// Env is an environment with its counts.
type Env struct {
	Name    string `json:"name"`
	Fleets  int    `json:"fleets"`
	Rooms   int    `json:"rooms"`
	Players int    `json:"players"`
	Held    int    `json:"held"`
}

// EnvList holds the environments that exist.
type EnvList struct {
	Envs []Env `json:"envs"`
}
