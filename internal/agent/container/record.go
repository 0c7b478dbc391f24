package container

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

const (
	recordFile    = "container.json"
	recordVersion = 1
)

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

func loadRecord(dir string) (record, error) {
	path := filepath.Join(dir, recordFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record{}, err
	}
	var rec record
	// A power cut can leave the file empty. The container is then found by its name.
	damaged := json.Unmarshal(data, &rec) != nil
	if rec.Version > recordVersion {
		return record{}, fmt.Errorf("%s has version %d, and this agent reads up to %d; run the newer agent", path, rec.Version, recordVersion)
	}
	if damaged {
		rec = record{}
	}
	return rec, nil
}

func (rec record) save(dir string) error {
	rec.Version = recordVersion
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, recordFile)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
