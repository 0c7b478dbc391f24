package builds

import (
	"context"
	"io"
	"path/filepath"
	"time"
)

// A stopped process's log lies beside its fleet's builds, for as long as its record is kept.
const logPrefix, logsKept = "log-", 24 * time.Hour

// KeepsLogs is false for a folder: agents' disks hold more logs than a front end's should.
func (s *Store) KeepsLogs() bool { return s.bucket != nil }

// KeepLastLog stores the end of a process's output, if logs are kept.
func (s *Store) KeepLastLog(env, fleet, process string, data []byte) error {
	dir, err := s.folder(env, fleet)
	if err != nil || !s.KeepsLogs() {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	return s.bucket.explain(s.bucket.write(ctx, filepath.Join(dir, logPrefix+process), data))
}

// LastLog returns nil if there is none.
func (s *Store) LastLog(env, fleet, process string) ([]byte, error) {
	dir, err := s.folder(env, fleet)
	if err != nil || !s.KeepsLogs() {
		return nil, err
	}
	file, err := s.blobs.open(filepath.Join(dir, logPrefix+process))
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer file.Close()
	defer time.AfterFunc(askLimit, func() { file.Close() }).Stop()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return data, nil
}
