package demo

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// lockName also marks a folder as a demo's, so that no other is ever removed.
const lockName = "usher-demo.lock"

// folder holds all of a demo's files. The demo keeps a lock in it, which the kernel frees however the demo ends.
type folder struct {
	path string
	lock *os.File
}

func makeFolder() (*folder, error) {
	temp, err := filepath.Abs(os.TempDir()) // the games work in another folder
	if err != nil {
		return nil, err
	}
	f := new(folder)
	if f.path, err = os.MkdirTemp(temp, "usher-demo-"); err != nil {
		return nil, err
	}
	if f.lock, err = os.Create(filepath.Join(f.path, lockName)); err == nil {
		err = takeLock(f.lock)
	}
	if err != nil {
		_ = f.lock.Close() // Windows removes no open file
		return nil, errors.Join(err, f.remove())
	}
	return f, nil
}

func findFolder(path string) (*folder, error) {
	lock, err := os.OpenFile(filepath.Join(path, lockName), os.O_RDWR, 0)
	return &folder{path, lock}, err
}

func (f *folder) awaitOwnersEnd() error { return takeLock(f.lock) }

// remove tries again, because a game that still runs may write a file meanwhile.
func (f *folder) remove() (err error) {
	defer f.lock.Close()
	for range 5 {
		if err = os.RemoveAll(f.path); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
