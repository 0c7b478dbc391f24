// Package journal keeps a store's changes in one file: a snapshot, and the records appended since.
// It tells an append that a crash cut short, which it drops, from damage, which it refuses.
package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// What the folder holds.
const (
	fileName  = "journal"
	draftName = "journal.new"
	lockName  = "lock"
)

// The reasons for which a folder is refused.
var (
	ErrLocked  = errors.New("is in use by another usher")
	ErrMissing = errors.New("is missing, though its folder has been in use")
)

// Mark returns the file that says that a folder has had a journal. It lies beside the folder, to outlast it.
func Mark(dir string) string { return dir + ".used" }

// Journal is an open file. Sync and Err may be called at any time, and the other methods one at a time.
//
// Once a write has failed, the file's end is unknown: Append and Sync fail until a Rewrite has succeeded.
type Journal struct {
	dir  string
	lock *flock.Flock

	// syncing is held while waiting for the disk, during which appends go on. It comes before mu.
	syncing sync.Mutex
	mu      sync.Mutex
	file    file
	failure error
	// The offsets at which the snapshot ends, the disk has confirmed, and the file ends.
	snapshotEnd, synced, end int64
	// rewriteAt is the size from which a rewrite pays.
	rewriteAt int64
}

// file lets tests play a disk that fails or loses power.
type file interface {
	WriteAt(data []byte, offset int64) (int, error)
	Sync() error
	Close() error
}

// Exists reports whether a folder has a journal.
func Exists(dir string) bool { return exists(filepath.Join(dir, fileName)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Open locks a folder, which it makes if need be, and gives each record in it to apply.
// It changes no file that it refuses.
func Open(dir string, apply func(Record) error) (*Journal, error) {
	j := &Journal{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
	if exists(Mark(dir)) && !exists(dir) {
		return nil, fmt.Errorf("%s %w", j.path(), ErrMissing)
	}
	// The lock's file stays, and so tells the same as the mark.
	used := exists(Mark(dir)) || exists(j.lock.Path())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if locked, err := j.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s %w", dir, ErrLocked)
	}
	if err := j.load(apply, used); err != nil {
		err = errors.Join(err, j.Close())
		if !used && !Exists(dir) {
			_ = os.Remove(j.lock.Path()) // a first start that fails has not used the folder
		}
		return nil, err
	}
	_ = os.WriteFile(Mark(dir), nil, 0o600) // only the folder itself need be writable
	return j, nil
}

func (j *Journal) path() string { return filepath.Join(j.dir, fileName) }

func (j *Journal) load(apply func(Record) error, used bool) error {
	data, err := os.ReadFile(j.path())
	switch {
	case errors.Is(err, fs.ErrNotExist) && used:
		return fmt.Errorf("%s %w", j.path(), ErrMissing)
	case errors.Is(err, fs.ErrNotExist):
		return j.create()
	case err != nil:
		return err
	}
	_, end, err := decode(data, apply)
	if err != nil {
		return fmt.Errorf("%s %w", j.path(), err)
	}
	_ = os.Remove(filepath.Join(j.dir, draftName)) // or else the next rewrite replaces it
	// The file does not say how much of it is snapshot, so a large one is rewritten soon.
	return j.resume(int64(headerSize), end)
}

func (j *Journal) create() error {
	err := j.Rewrite(func(func(Record) bool) {})
	// The folder and the one above it may be new. The user need not be able to read their parents.
	_ = syncFolder(filepath.Dir(j.dir))
	_ = syncFolder(filepath.Dir(filepath.Dir(j.dir)))
	return err
}

// resume opens the file for appends. It waits for the disk, since the last writer may not have.
func (j *Journal) resume(snapshotEnd, end int64) error {
	opened, err := os.OpenFile(j.path(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(opened.Truncate(end), opened.Sync(), syncFolder(j.dir)); err != nil {
		return errors.Join(err, opened.Close())
	}
	j.file, j.snapshotEnd, j.synced, j.end = opened, snapshotEnd, end, end
	j.rewriteAt = snapshotEnd + j.allowance()
	return nil
}

// Append writes a record, which then outlasts this process. After [Journal.Sync] it outlasts a power cut.
func (j *Journal) Append(record Record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure != nil {
		return j.failure
	}
	data := encodeRecord(record, j.end)
	if _, j.failure = j.file.WriteAt(data, j.end); j.failure == nil {
		j.end += int64(len(data))
	}
	return j.failure
}

// Sync returns once the disk has every record appended so far. Callers that wait together share one flush.
func (j *Journal) Sync() error {
	j.mu.Lock()
	written, wanted := j.file, j.end
	j.mu.Unlock()

	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	// A file that has been replaced meanwhile is in the snapshot.
	if j.failure != nil || j.file != written || j.synced >= wanted {
		return j.failure
	}
	end := j.end
	j.mu.Unlock()
	err := written.Sync()
	if err == nil {
		_, err = os.Stat(j.path()) // a file that was deleted takes writes, and keeps none
	}
	j.mu.Lock()
	if err != nil {
		j.failure = err
		return err
	}
	// The header needs no flush of its own: an older one only claims less.
	j.synced = end
	_, err = written.WriteAt(encodeHeader(version, end), 0)
	j.failure = cmp.Or(j.failure, err)
	return err
}

// Err returns the failure that only a rewrite can mend, or nil.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Close frees the folder. It does not wait for the disk.
func (j *Journal) Close() error {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failure = fs.ErrClosed
	return errors.Join(j.closeFile(), j.lock.Close())
}

func (j *Journal) closeFile() (err error) {
	if j.file != nil {
		err, j.file = j.file.Close(), nil
	}
	return err
}
