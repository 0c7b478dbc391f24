package api

// DeploymentRequest says what a fleet's processes run, and how. It needs one of
// Command, Image and Build. A field that is left out takes its default.
type DeploymentRequest struct {
	// Command is a program on the pool machines, or one in the Image or the Build.
	// It, Env and Templates may hold {port}, {port.NAME}, {room}, {dir}, {config.KEY} and {config.KEY:-default}.
	Command []string `json:"command,omitempty"`
	Image   string   `json:"image,omitempty"`
	// Build is the ID of a [Build].
	Build string `json:"build,omitempty"`
	// BaseImage takes the files of a build that has no Dockerfile. The default is an empty image.
	BaseImage string `json:"base_image,omitempty"`
	// Runtime holds a build to one kind of machine.
	Runtime  Runtime    `json:"runtime,omitempty"`
	Activate Activation `json:"activate,omitempty"`

	// Port is the fixed port inside a container. Without it, a process binds the one in PORT.
	Port       int         `json:"port,omitempty"`
	Transport  Transport   `json:"transport,omitempty"`
	ExtraPorts []NamedPort `json:"extra_ports,omitempty"`

	RoomsPerProcess *int `json:"rooms_per_process,omitempty"`
	Capacity        *int `json:"capacity,omitempty"`
	// Teams make Capacity the sum of the playing ones.
	Teams          map[string]Team `json:"teams,omitempty"`
	StartTimeoutMS *int64          `json:"start_timeout_ms,omitempty"`
	// IdleTimeoutMS is 0 for never.
	IdleTimeoutMS *int64      `json:"idle_timeout_ms,omitempty"`
	StopGraceMS   *int64      `json:"stop_grace_ms,omitempty"`
	OnCrash       CrashPolicy `json:"on_crash,omitempty"`

	Env map[string]string `json:"env,omitempty"`
	// CPU, in cores, and MemoryMB are counted against a machine, and enforced for a container.
	CPU      float64 `json:"cpu,omitempty"`
	MemoryMB int     `json:"memory_mb,omitempty"`
	// Warm is how many started processes each region keeps empty.
	Warm         map[string]int `json:"warm,omitempty"`
	MaxProcesses *int           `json:"max_processes,omitempty"`
	// WarmPercent, if set, keeps that share of the processes in use warm in each region of Warm: at least its number, and at most WarmMax.
	WarmPercent int `json:"warm_percent,omitempty"`
	WarmMax     int `json:"warm_max,omitempty"`
	// Labels are the studio's own notes on a version, such as its commit. Viewers see them.
	Labels map[string]string `json:"labels,omitempty"`

	// Templates are files of the build in which placeholders are filled.
	Templates []string `json:"templates,omitempty"`
	// Persist has paths in the working folder, which a room keeps while it is suspended.
	Persist []string `json:"persist,omitempty"`
	// StopSignal, such as SIGINT, or else the console line StopInput asks the server to stop.
	StopSignal string `json:"stop_signal,omitempty"`
	StopInput  string `json:"stop_input,omitempty"`
	// KickInput is the console line, with {player}, that removes a player.
	KickInput string `json:"kick_input,omitempty"`
	// Query is asked at the extra port named "query", or else at the main one.
	Query QueryProtocol `json:"query,omitempty"`
	// ReadyLog is a regular expression for the line of output that says the server is ready.
	ReadyLog string `json:"ready_log,omitempty"`
	// FollowsRoomsFile says that a server with no SDK learns later rooms from USHER_ROOMS_FILE.
	FollowsRoomsFile bool `json:"follows_rooms_file,omitempty"`
	// Agones serves the Agones SDK protocol to the server, whose Ready then takes the place of its bind.
	Agones bool `json:"agones,omitempty"`
}

// Deployment is a version of a fleet: a [DeploymentRequest] with its defaults filled in.
type Deployment struct {
	Version   int              `json:"version"`
	Status    DeploymentStatus `json:"status"`
	CreatedAt Time             `json:"created_at"`
	// CreatedBy is the name of the key that made it.
	CreatedBy string `json:"created_by"`
	// ActivatedAt is when it last became current.
	ActivatedAt *Time `json:"activated_at"`
	// Processes counts those that have not stopped.
	Processes int `json:"processes"`
	// Failure is set until a process starts again.
	Failure *StartFailure `json:"failure"`

	Command         []string        `json:"command"`
	Image           string          `json:"image,omitempty"`
	Build           string          `json:"build,omitempty"`
	BaseImage       string          `json:"base_image,omitempty"`
	Runtime         Runtime         `json:"runtime,omitempty"`
	Activate        Activation      `json:"activate"`
	Port            int             `json:"port,omitempty"`
	Transport       Transport       `json:"transport"`
	ExtraPorts      []NamedPort     `json:"extra_ports"`
	RoomsPerProcess int             `json:"rooms_per_process"`
	Capacity        int             `json:"capacity"`
	Teams           map[string]Team `json:"teams,omitempty"`
	StartTimeoutMS  int64           `json:"start_timeout_ms"`
	IdleTimeoutMS   int64           `json:"idle_timeout_ms"`
	StopGraceMS     int64           `json:"stop_grace_ms"`
	OnCrash         CrashPolicy     `json:"on_crash"`
	// Env is shown to admins only.
	Env          map[string]string `json:"env,omitzero"`
	CPU          float64           `json:"cpu"`
	MemoryMB     int               `json:"memory_mb"`
	Warm         map[string]int    `json:"warm"`
	WarmPercent  int               `json:"warm_percent,omitempty"`
	WarmMax      int               `json:"warm_max,omitempty"`
	MaxProcesses int               `json:"max_processes"`
	Labels       map[string]string `json:"labels"`

	Templates        []string      `json:"templates,omitempty"`
	Persist          []string      `json:"persist,omitempty"`
	StopSignal       string        `json:"stop_signal,omitempty"`
	StopInput        string        `json:"stop_input,omitempty"`
	KickInput        string        `json:"kick_input,omitempty"`
	Query            QueryProtocol `json:"query,omitempty"`
	ReadyLog         string        `json:"ready_log,omitempty"`
	FollowsRoomsFile bool          `json:"follows_rooms_file,omitempty"`
	Agones           bool          `json:"agones,omitempty"`
}

// DeploymentScale changes how many processes a version has, and makes no new version. What it leaves out stays, and so do other regions.
type DeploymentScale struct {
	Warm         map[string]int `json:"warm,omitempty"`
	WarmPercent  *int           `json:"warm_percent,omitempty"`
	WarmMax      *int           `json:"warm_max,omitempty"`
	MaxProcesses *int           `json:"max_processes,omitempty"`
}

// DeploymentList holds a fleet's deployments, newest first.
type DeploymentList struct {
	Deployments []Deployment `json:"deployments"`
}

// StartFailure is the last of a deployment's failed starts.
type StartFailure struct {
	At Time `json:"at"`
	// Count is how many starts in a row have failed. It is 0 while there is only no machine to start on.
	Count int `json:"count"`
	// Process is the ID of the process, whose record has its last log lines.
	Process string `json:"process"`
	Error   string `json:"error"`
}

// DeploymentStatus says whether new rooms use a deployment.
type DeploymentStatus string

// The statuses of a deployment.
const (
	DeploymentCurrent DeploymentStatus = "current"
	// DeploymentPending becomes current when its trial process has been ready for a few seconds.
	DeploymentPending DeploymentStatus = "pending"
	// DeploymentFailed was pending, and its trial processes did not start.
	DeploymentFailed   DeploymentStatus = "failed"
	DeploymentInactive DeploymentStatus = "inactive"
)

// Activation says when a deployment becomes current.
type Activation string

// The kinds of activation. An empty one means when_ready.
const (
	ActivateWhenReady Activation = "when_ready"
	ActivateNow       Activation = "now"
	ActivateManual    Activation = "manual"
	// ActivateAfterTrial is when_ready that also tries a fleet's first version.
	ActivateAfterTrial Activation = "after_trial"
)

// CrashPolicy says what becomes of the rooms of a process that crashed or was lost.
type CrashPolicy string

// The policies. An empty one means destroy, or with Persist suspend.
const (
	CrashDestroy CrashPolicy = "destroy"
	CrashSuspend CrashPolicy = "suspend"
)

// QueryProtocol is how an agent asks a server whether it is ready, and how many players it has.
type QueryProtocol string

// The protocols: Valve's A2S_INFO, and Quake 3's getinfo.
const (
	QueryA2S    QueryProtocol = "a2s"
	QueryQuake3 QueryProtocol = "quake3"
)

// Runtime is how a machine runs processes.
type Runtime string

// The runtimes.
const (
	RuntimeProcess   Runtime = "process"
	RuntimeContainer Runtime = "container"
	// RuntimeKubernetes is that of a cluster, which also runs deployments that are held to containers.
	RuntimeKubernetes Runtime = "kubernetes"
)

// Transport is what players speak to a hosted port. All but UDP are watched as TCP.
type Transport string

// The transports. An empty one means TCP.
const (
	TransportTCP Transport = "tcp"
	TransportUDP Transport = "udp"
	TransportTLS Transport = "tls"
	TransportWS  Transport = "ws"
	TransportWSS Transport = "wss"
)

// NamedPort is a port beside the main one. In a deployment, Port is the fixed
// port inside a container, if any. Elsewhere it is the public one.
type NamedPort struct {
	Name      string    `json:"name"`
	Port      int       `json:"port,omitempty"`
	Transport Transport `json:"transport,omitempty"`
}

// Build is an uploaded archive of a game server.
type Build struct {
	ID     string `json:"id"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}
