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
	// LogFrom is where its own output begins in the process's log. Terminal says that it has one, for its input too.
	LogFrom  int64 `json:"log_from,omitempty"`
	Terminal bool  `json:"terminal,omitempty"`
	// WorkDir, StopSignal and ImageDigest are its image's.
	WorkDir     string `json:"work_dir,omitempty"`
	StopSignal  string `json:"stop_signal,omitempty"`
	ImageDigest string `json:"image_digest,omitempty"`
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
