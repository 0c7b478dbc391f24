package container

import (
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/statefile"
)

const recordFile = "container.json"

// record is what the runtime remembers in a process's folder. Any part may be missing,
// since the agent can die at any point.
type record struct {
	Version   int    `json:"version"`
	Container string `json:"container,omitempty"`
	// PID and Started name the container's first process.
	PID     int    `json:"pid,omitempty"`
	Started string `json:"started,omitempty"`
	// OOMKills is the machine's count when the container was made.
	OOMKills string `json:"oom_kills,omitempty"`
	Copied   cursor `json:"copied"`
	// Exit is set once the log is complete, and outlasts the container.
	Exit *runner.Exit `json:"exit,omitempty"`
}

// alive asks the kernel, not the engine. When it cannot tell, the process lives.
func (rec record) alive() bool {
	if rec.Started == "" {
		return false
	}
	started, err := startTime(rec.PID, rec.Container)
	return err != nil || started == rec.Started
}

// loadRecord returns the zero record if there is none. The container is then found by its name.
func loadRecord(dir string) (rec record, err error) {
	_, err = statefile.Read(dir, recordFile, &rec)
	return rec, err
}

func (rec record) save(dir string) error {
	rec.Version = statefile.Version
	return statefile.Write(dir, recordFile, rec)
}
