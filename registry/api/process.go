package api

// ProcessRequest asks for a process with no room.
type ProcessRequest struct {
	Region string `json:"region"`
	// Version is the deployment to run. With 0, it is the current one.
	Version int `json:"version,omitempty"`
}

// Process is a game server that usher started.
type Process struct {
	// ID is the instance of its rooms.
	ID      string        `json:"id"`
	Status  ProcessStatus `json:"status"`
	Region  string        `json:"region"`
	Machine string        `json:"machine"`
	Runtime Runtime       `json:"runtime,omitempty"`
	Version int           `json:"version"`
	// Host and Port are set once the machine has granted them.
	Host            string      `json:"host"`
	Port            int         `json:"port"`
	Transport       Transport   `json:"transport"`
	ExtraPorts      []NamedPort `json:"extra_ports"`
	Rooms           int         `json:"rooms"`
	RoomsPerProcess int         `json:"rooms_per_process"`
	// CPU, in cores, and MemoryMB are what it uses, as of the agent's last sample.
	CPU      float64 `json:"cpu"`
	MemoryMB float64 `json:"memory_mb"`
	// Connections counts open TCP connections, as of the agent's last report.
	Connections int `json:"connections"`
	// Waiting says what a process that is starting waits for, such as a node.
	Waiting string `json:"waiting,omitempty"`
	// Warm is set while the process is kept ready, and has never had a room.
	Warm bool `json:"warm"`

	CreatedAt Time `json:"created_at"`
	// StartedAt is when it bound its port.
	StartedAt *Time `json:"started_at"`
	// StoppingAt is when it was told to stop.
	StoppingAt *Time `json:"stopping_at"`
	StoppedAt  *Time `json:"stopped_at"`
	// ExitCode is 128 and the signal's number for a process that a signal ended.
	ExitCode   *int        `json:"exit_code"`
	StopReason *StopReason `json:"stop_reason"`
	// Error names the cause of a failed start, a crash or a loss.
	Error string `json:"error,omitempty"`
	// LogTail holds the last lines of output of a process that failed.
	LogTail string `json:"log_tail,omitempty"`
}

// ProcessUsage is what a process has used over its life, oldest first. The longer that is, the further apart are the samples.
type ProcessUsage struct {
	Samples []UsageSample `json:"samples"`
}

// UsageSample is what a process used at one time.
type UsageSample struct {
	At Time `json:"at"`
	// CPU is in cores.
	CPU         float64 `json:"cpu"`
	MemoryMB    float64 `json:"memory_mb"`
	Connections int     `json:"connections"`
}

// ProcessStatus is where a process is in its life.
type ProcessStatus string

// The statuses of a process.
const (
	ProcessStarting ProcessStatus = "starting"
	ProcessRunning  ProcessStatus = "running"
	ProcessStopping ProcessStatus = "stopping"
	ProcessStopped  ProcessStatus = "stopped"
)

// StopReason says why a process stopped.
type StopReason string

// The reasons for a stop.
const (
	// StopExited is exit code 0 of the process's own accord, and StopCrashed any other.
	StopExited       StopReason = "exited"
	StopCrashed      StopReason = "crashed"
	StopStartFailed  StopReason = "start_failed"
	StopStartTimeout StopReason = "start_timeout"
	StopIdle         StopReason = "idle"
	// StopEmpty is for a process whose only room has left, or a warm one that is no longer needed.
	StopEmpty    StopReason = "empty"
	StopOperator StopReason = "operator"
	// StopHung is for a server that stopped beating, or answering its query, while its agent was heard.
	StopHung StopReason = "hung"
	// StopLost is for a process whose machine went silent, or no longer finds it.
	StopLost StopReason = "lost"
)

// ProcessesQuery filters and pages a fleet's processes.
type ProcessesQuery struct {
	// Status is a [ProcessStatus], "live" for all but the stopped, or "all", which is the default.
	Status string
	// Machine, if set, is the id of the one that they are on.
	Machine string
	Limit   int
	Cursor  string
}

// ProcessPage is a page of a fleet's processes: those that have not stopped, then the others, each newest first.
type ProcessPage struct {
	Processes  []Process `json:"processes"`
	NextCursor *string   `json:"next_cursor"`
}

// LogsQuery says which of a process's output to read.
type LogsQuery struct {
	// Tail is how many of the last lines to start with. With nil, it is all that is kept.
	Tail *int
	// Follow goes on until the process stops.
	Follow bool
}
