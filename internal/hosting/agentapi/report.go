package agentapi

import "github.com/usher-rooms/usher/registry/api"

// Limits on a report.
const (
	ProcessesInReport = 1000
	ErrorBytes        = 1 << 10
	LogTailBytes      = 4 << 10
	LastLogBytes      = 1 << 20
)

// Report is the body of POST /v1/machines/{id}/report. It has the processes
// that have changed or are due, and the machine's usage with all of them counted.
type Report struct {
	Machine   Machine         `json:"machine"`
	Processes []ProcessReport `json:"processes"`
}

// Machine is what an agent says of itself.
type Machine struct {
	Region   string      `json:"region"`
	Runtime  api.Runtime `json:"runtime"`
	Host     string      `json:"host"`
	Protocol int         `json:"protocol,omitempty"`
	// Unable says why it can start nothing just now.
	Unable string `json:"unable,omitempty"`
	// PingPort and PingURL are those of [api.Region], and empty without an echo.
	PingPort int    `json:"ping_port,omitempty"`
	PingURL  string `json:"ping_url,omitempty"`

	// Processes counts those that have not stopped, and Fleets has the "env/fleet" of each, once.
	Processes int      `json:"processes"`
	Fleets    []string `json:"fleets"`
	// Waiting counts the processes that wait for a node.
	Waiting  int       `json:"waiting,omitempty"`
	Ports    api.Usage `json:"ports"`
	CPU      api.Usage `json:"cpu"`
	MemoryMB api.Usage `json:"memory_mb"`
	Load     api.Load  `json:"load,omitzero"`
}

// ProcessReport is the whole state of one process.
//
// An agent reports a process as starting, with its ports and key, and runs it
// only when the verdict is to keep it. It reports it as stopped until a verdict
// other than retry comes, also when it was told to stop one that it never had.
type ProcessReport struct {
	Env   string `json:"env"`
	Fleet string `json:"fleet"`
	ID    string `json:"id"`
	// Status is running from the moment that the main port is bound, and its query or ready_log says so too.
	Status api.ProcessStatus `json:"status"`

	// Host is set where it is not the machine's, and Drained where that host takes no new rooms.
	Host    string `json:"host,omitempty"`
	Drained bool   `json:"drained,omitempty"`
	// Waiting says what keeps it from running yet.
	Waiting string `json:"waiting,omitempty"`
	// Port and ExtraPorts are the public ones.
	Port       int             `json:"port,omitempty"`
	ExtraPorts []api.NamedPort `json:"extra_ports,omitempty"`
	// KeyHash is the [Hash] of the whole [ProcessKey].
	KeyHash string `json:"key_hash,omitempty"`
	// Rooms gives the session of each room in the rooms file, by name.
	Rooms map[string]string `json:"rooms,omitempty"`

	// AgeMS is the time since the program began to run. Fetching and building do not count.
	AgeMS       int64 `json:"age_ms,omitempty"`
	Connections int   `json:"connections,omitempty"`
	// CPU, in cores, and MemoryMB are the last sample of what it uses. Both are 0 before the first.
	CPU      float64 `json:"cpu,omitempty"`
	MemoryMB float64 `json:"memory_mb,omitempty"`
	// IdleMS is how long the agent knows the process to have had no connection
	// and no packet. It is 0 whenever the agent cannot tell.
	IdleMS int64 `json:"idle_ms,omitempty"`
	// Unready says why one that is starting is not ready, if the agent knows more than that it has not bound its port.
	Unready string `json:"unready,omitempty"`
	// Players is the last answer to its query, and SilentMS how long that has gone unanswered.
	Players  *int  `json:"players,omitempty"`
	SilentMS int64 `json:"silent_ms,omitempty"`
	// Withheld says that it has no room, and has taken itself off the offer.
	Withheld bool `json:"withheld,omitempty"`
	// ImageDigest is that of the image which was pulled for it.
	ImageDigest string `json:"image_digest,omitempty"`

	// The rest is for a process that has stopped. It has an ExitCode or a Failure.
	// Bound says whether its main port was ever seen bound.
	Bound    bool    `json:"bound,omitempty"`
	ExitCode *int    `json:"exit_code,omitempty"`
	Failure  Failure `json:"failure,omitempty"`
	// Error names the cause of the failure, or says more about the exit code.
	Error   string `json:"error,omitempty"`
	LogTail string `json:"log_tail,omitempty"`
	Saved   *Saved `json:"saved,omitempty"`

	// Restore answers [VerdictUnknown]. It is the order that started the process, with its present rooms.
	Restore *Start `json:"restore,omitempty"`
}

// Saved is what became of a room's persisted paths. With no File and no Error, none of them exists.
type Saved struct {
	Room string `json:"room"`
	// File is the id that POST F/saves gave their archive.
	File  string `json:"file,omitempty"`
	Error string `json:"error,omitempty"`
}

// Failure says why a process has stopped with no exit code.
type Failure string

// The failures.
const (
	// FailureRefused means that this machine has no ports, CPU or memory for it, or cannot
	// start anything just now. Its rooms are placed elsewhere.
	FailureRefused Failure = "refused"
	// FailureStart means that the deployment cannot be run.
	FailureStart Failure = "start_failed"
	// FailureLost means that the agent no longer finds it, or was told to stop one that never ran.
	FailureLost Failure = "lost"
)

// ReportReply has a ruling for each process of a report, in the same order.
type ReportReply struct {
	Processes []Ruling `json:"processes"`
	// KeepsLogs asks for a [LastLog] of each process that stops.
	KeepsLogs bool `json:"keeps_logs,omitempty"`
}

// LastLog is the body of POST /v1/machines/{id}/last-log: the end of a stopped process's output.
type LastLog struct {
	Env     string `json:"env"`
	Fleet   string `json:"fleet"`
	Process string `json:"process"`
	Data    []byte `json:"data"`
}

// Ruling answers the report of one process.
type Ruling struct {
	Verdict Verdict `json:"verdict"`
	// NextReportMS is the time within which the process must be reported again. Sooner does no harm.
	NextReportMS int64 `json:"next_report_ms"`
}

// Verdict says what an agent does about a process that it reported.
type Verdict string

// The verdicts.
const (
	VerdictKeep Verdict = "keep"
	// VerdictStop is as [DoStop] with no delay.
	VerdictStop Verdict = "stop"
	// VerdictUnknown means that the store has lost the process. The agent reports it again at once, with Restore.
	VerdictUnknown Verdict = "unknown"
	// VerdictRetry means that the report of this process was not taken.
	VerdictRetry Verdict = "retry"
)
