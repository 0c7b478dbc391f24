package agent

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

// record is what the agent keeps on disk of a process.
type record struct {
	Version int         `json:"version"`
	Env     string      `json:"env"`
	Fleet   string      `json:"fleet"`
	ID      string      `json:"id"`
	Runtime api.Runtime `json:"runtime"`

	Deployment api.Deployment `json:"deployment"`
	// Rooms are those in the rooms file. Warm says that it began with none.
	Rooms []api.HostedRoom `json:"rooms"`
	Warm  bool             `json:"warm,omitempty"`
	Key   string           `json:"key,omitempty"`
	Ports []runner.Port    `json:"ports"`
	// Agones is where it finds the SDK protocol, if it uses that.
	Agones agones.Ports `json:"agones,omitzero"`
	// AppSecret is set for a process of a Hathora app.
	AppSecret string `json:"app_secret,omitempty"`
	// Room is the one that it was started for, and Saved the archive of that room's files.
	Room        string `json:"room,omitempty"`
	Saved       string `json:"saved,omitempty"`
	ImageDigest string `json:"image_digest,omitempty"`
	// Holding lasts from the grant of its ports, CPU and memory until nothing is left of the process.
	Holding bool `json:"holding"`

	// Spec is saved before the runtime is asked to start it, so that no process runs unrecorded.
	Spec      *runner.Spec `json:"spec,omitempty"`
	StartedAt time.Time    `json:"started_at,omitzero"`
	// Bound is set once it is ready.
	Bound bool `json:"bound,omitempty"`
	// StopAt is when it is to be asked to stop, and SignalledAt when it was.
	StopAt      time.Time `json:"stop_at,omitzero"`
	SignalledAt time.Time `json:"signalled_at,omitzero"`
	End         *ending   `json:"end,omitempty"`
	// ReportedAt is when usher took the report of its end.
	ReportedAt time.Time `json:"reported_at,omitzero"`
}

// ending is how a process stopped: with an exit code, or a failure.
type ending struct {
	At       time.Time        `json:"at"`
	ExitCode *int             `json:"exit_code,omitempty"`
	Failure  agentapi.Failure `json:"failure,omitempty"`
	Error    string           `json:"error,omitempty"`
	LogTail  string           `json:"log_tail,omitempty"`
	Saved    *agentapi.Saved  `json:"saved,omitempty"`
}

func failure(kind agentapi.Failure, cause string) *ending {
	return &ending{At: time.Now(), Failure: kind, Error: firstBytes(cause, agentapi.ErrorBytes)}
}

func (f *folder) recordPath(id string) string { return f.path(recordsDir, id+".json") }

// save writes the record as it is now. Call it without the agent's lock.
func (a *Agent) save(p *process) error {
	p.saving.Lock()
	defer p.saving.Unlock()
	return a.folder.replace(a.folder.recordPath(p.ID), encode(a.recordOf(p)), secret)
}

// trySave is for a change that has happened whether or not it can be written down.
func (a *Agent) trySave(p *process) {
	if err := a.save(p); err != nil {
		p.log.Error().Err(err).Msg("the record of a process cannot be saved")
	}
}

// load reads what the last agent left.
func (a *Agent) load() error {
	entries, err := os.ReadDir(a.folder.path(recordsDir))
	if err != nil {
		return err
	}
	var held []runner.Port
	for _, entry := range entries {
		var r record
		path := a.folder.path(recordsDir, entry.Name())
		err := readState(path, &r)
		switch {
		case errors.Is(err, errNewerFormat):
			return err
		case err != nil || r.ID != strings.TrimSuffix(entry.Name(), ".json"):
			a.log.Error().Err(err).Str("file", path).Msg("a record cannot be read, so its process is not adopted; end that if it runs, and remove the file")
			continue
		case r.Holding && r.Runtime != a.config.Runtime:
			return fmt.Errorf("%s has game servers of the %s runtime; keep --runtime %[2]s until they have stopped, or give another --data-dir", a.folder.root, r.Runtime)
		case r.Holding:
			held = append(held, r.Ports...)
		}
		a.processes[r.ID] = a.newProcess(r)
	}
	var saved savedPorts
	if err := readState(a.folder.path(portsFile), &saved); errors.Is(err, errNewerFormat) {
		return err
	}
	low, high, _ := ParsePorts(a.config.Ports) // Check has parsed them
	a.ports = newPortPool(low, high, saved.Free, held)
	return nil
}
