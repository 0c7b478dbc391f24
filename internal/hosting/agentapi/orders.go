package agentapi

import "github.com/usher-rooms/usher/registry/api"

// Limits on a poll and on a chunk of logs.
const (
	LongestPollMS = 30_000
	LogChunkBytes = 512 << 10
)

// Poll is the body of POST /v1/machines/{id}/poll, which waits for orders.
type Poll struct {
	// Done has the ID of each order of the last reply, which the agent has
	// carried out. For an open, the rooms file has the room: that makes it active.
	Done   []string `json:"done"`
	WaitMS int64    `json:"wait_ms"`
}

// Orders answers a poll. An order repeats until it is done, and may come again after that.
type Orders struct {
	Orders []Order `json:"orders"`
}

// Order is one thing to do about a process. Those of one process are carried out in order.
type Order struct {
	ID      string `json:"id"`
	Env     string `json:"env"`
	Fleet   string `json:"fleet"`
	Process string `json:"process"`
	Do      Action `json:"do"`

	Start   *Start          `json:"start,omitempty"`
	Room    *api.HostedRoom `json:"room,omitempty"`
	DelayMS int64           `json:"delay_ms,omitempty"`
	Logs    *LogAsk         `json:"logs,omitempty"`
	Source  *Source         `json:"source,omitempty"`
	Player  string          `json:"player,omitempty"`
	Line    string          `json:"line,omitempty"`
}

// Action is the kind of an [Order]. An agent takes one that it does not know as done.
type Action string

// The actions.
const (
	// DoStart has Start. It means nothing for a process that the agent knows.
	DoStart Action = "start"
	// DoOpen puts Room into the rooms file, in place of any room of its name.
	DoOpen Action = "open"
	// DoRemove takes the room with the name and session of Room out of the file.
	DoRemove Action = "remove"
	// DoStop asks the server to stop after DelayMS, and kills it stop_grace_ms later. A
	// second one can only bring that forward. The delay lets a server save its suspended rooms.
	DoStop Action = "stop"
	// DoLogs has Logs, and is answered with a [LogChunk].
	DoLogs Action = "logs"
	// DoKick has the server's console remove Player.
	DoKick Action = "kick"
	// DoInput writes Line to the server's console, once for the order's ID, and is answered with a [LogChunk].
	DoInput Action = "input"
	// DoBuild has Source and Logs, and in Process the id of a run. The first of a run begins to make
	// the image, and each is answered with a [LogChunk] of the run's output.
	DoBuild Action = "build"
	// DoReport asks for a report of the process at once. It is for pods alone.
	DoReport Action = "report"
)

// Source is what an image comes from: an uploaded build with a Dockerfile, or else a registry.
type Source struct {
	Build string `json:"build,omitempty"`
	Image string `json:"image,omitempty"`
}

// Start is all that it takes to run a process. With no rooms, the process starts warm.
type Start struct {
	Deployment api.Deployment   `json:"deployment"`
	Rooms      []api.HostedRoom `json:"rooms"`
	// AppSecret is set when the fleet is a Hathora app, whose processes get Hathora's variables.
	AppSecret string `json:"app_secret,omitempty"`
	// Saved is the archive of its room's persisted paths, which is fetched as a build is.
	Saved string `json:"saved,omitempty"`
	// ImageDigest is what the version's image or base image was when a machine first pulled it.
	ImageDigest string `json:"image_digest,omitempty"`
}

// LogAsk asks for a process's output. An offset counts the bytes since the process began.
type LogAsk struct {
	// Tail, if set, starts so many lines before the end, and else it starts at
	// Offset, or at the oldest byte kept if that is later.
	Tail   *int  `json:"tail,omitempty"`
	Offset int64 `json:"offset"`
	// WaitMS is how long to wait for output when there is none and the process has not stopped.
	WaitMS int64 `json:"wait_ms"`
}

// LogChunk is the body of POST /v1/machines/{id}/logs.
type LogChunk struct {
	// Order is the ID of the order that it answers.
	Order string `json:"order"`
	Data  []byte `json:"data"`
	// Next is the offset after Data, and More says that there is output beyond it.
	Next int64 `json:"next"`
	More bool  `json:"more"`
	// Ended says that no output will be added. Missing says that the agent has no log of the process.
	Ended   bool `json:"ended"`
	Missing bool `json:"missing"`
	// Built comes with the last output of a build.
	Built *api.BuildResult `json:"built,omitempty"`
	// Refusal says why a line was not written.
	Refusal string `json:"refusal,omitempty"`
}
