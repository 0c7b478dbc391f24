package journal

import (
	"bufio"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// leastAllowance keeps a small store from being rewritten all the time.
const leastAllowance = 4 << 20

// allowance is how much may be appended before a rewrite, which so at most doubles what is written.
func (j *Journal) allowance() int64 { return max(leastAllowance, j.snapshotEnd) }

// Outgrown reports whether it is time for a rewrite.
func (j *Journal) Outgrown() bool { return j.end >= j.rewriteAt }

// Rewrite replaces the file, in one step, with a snapshot of the whole store. If the snapshot
// cannot be written, the old file stays in use.
func (j *Journal) Rewrite(snapshot iter.Seq[Record]) error {
	draft := filepath.Join(j.dir, draftName)
	end, err := writeSnapshot(draft, snapshot)
	if err != nil {
		_ = os.Remove(draft) // it may be what fills the disk
		j.rewriteAt = j.end + j.allowance()
		return err
	}
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.closeFile() // Windows replaces no file that is open
	if j.failure = os.Rename(draft, j.path()); j.failure == nil {
		j.failure = j.resume(end, end)
	}
	return j.failure
}

func writeSnapshot(path string, snapshot iter.Seq[Record]) (end int64, err error) {
	draft, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, draft.Close()) }()
	end = int64(headerSize)
	out := bufio.NewWriterSize(draft, 1<<16)
	_, _ = out.Write(make([]byte, headerSize)) // it only fills the buffer
	for record := range snapshot {
		n, err := out.Write(encodeRecord(record, end))
		if err != nil {
			return 0, err
		}
		end += int64(n)
	}
	if err := out.Flush(); err != nil {
		return 0, err
	}
	if _, err := draft.WriteAt(encodeHeader(version, end), 0); err != nil {
		return 0, err
	}
	return end, draft.Sync()
}

// syncFolder makes the names in a folder outlast a power cut, where the system has a way to.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
