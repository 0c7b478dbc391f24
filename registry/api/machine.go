package api

// Machine is a host on which an agent starts processes.
type Machine struct {
	ID      string  `json:"id"`
	Region  string  `json:"region"`
	Runtime Runtime `json:"runtime"`
	// Host is where players reach its processes. For a cluster it is the namespace.
	Host string `json:"host"`
	// Env and Fleet are set when the agent's key is confined to them.
	Env   string `json:"env,omitempty"`
	Fleet string `json:"fleet,omitempty"`
	// A machine that is stale or draining gets no new rooms.
	Heartbeat Heartbeat `json:"heartbeat"`
	Draining  bool      `json:"draining"`
	// StopsSeats says that its rooms take no new players either, and ClosesAt when its processes are stopped.
	StopsSeats bool  `json:"stops_seats,omitempty"`
	ClosesAt   *Time `json:"closes_at,omitempty"`
	// Load is what its game servers really use, where CPU and MemoryMB count what their deployments reserve.
	Load Load `json:"load"`
	// Waiting counts a cluster's pods that have no node yet.
	Waiting       int   `json:"waiting,omitempty"`
	LastContactAt Time  `json:"last_contact_at"`
	Processes     int   `json:"processes"`
	Ports         Usage `json:"ports"`
	// CPU is in cores.
	CPU      Usage `json:"cpu"`
	MemoryMB Usage `json:"memory_mb"`
}

// MachineDrain says what a drain does, beyond giving the machine no new rooms. A later one can only add to an earlier one.
type MachineDrain struct {
	// StopSeats gives its rooms no new players. A deadline does that too.
	StopSeats bool `json:"stop_seats,omitempty"`
	// ClosesInMS is when its processes are stopped. Their rooms go as on_crash says.
	ClosesInMS *int64 `json:"closes_in_ms,omitempty"`
}

// Load is a measured use.
type Load struct {
	// CPU is in cores.
	CPU      float64 `json:"cpu"`
	MemoryMB float64 `json:"memory_mb"`
}

// Usage is how much of something a machine has granted, and has left.
type Usage struct {
	Used float64 `json:"used"`
	Free float64 `json:"free"`
}

// MachineList holds the machines that serve what the caller's key reaches.
type MachineList struct {
	Machines []Machine `json:"machines"`
}

// Region is where a game client measures its latency to a region.
type Region struct {
	Name string `json:"name"`
	// Host and Port echo UDP packets of up to 64 bytes.
	Host string `json:"host"`
	Port int    `json:"port"`
	// URL is a WebSocket that echoes messages.
	URL string `json:"url"`
}

// RegionList holds the regions that have a machine.
type RegionList struct {
	Regions []Region `json:"regions"`
}
