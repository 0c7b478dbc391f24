package agent

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// unsavedKept is how long a save that usher did not take stays on the machine.
const unsavedKept = 7 * 24 * time.Hour

// mostPersisted is lower in tests.
var mostPersisted int64 = limits.Persisted

// saveFiles uploads the persisted paths of a process that has ended. It outlasts any trouble that may pass, since
// its room waits for it. It returns nil if there is nothing to do, or the agent stops first.
func (a *Agent) saveFiles(p *process, ended runner.Process) *agentapi.Saved {
	r := a.recordOf(p)
	if len(r.Deployment.Persist) == 0 || r.Room == "" || !r.Bound {
		return nil
	}
	saved, file := &agentapi.Saved{Room: r.Room}, filepath.Join(p.dir, "save.tar.gz")
	defer os.Remove(file)
	size, files := int64(0), 0
	err := a.insist(p, func() (err error) {
		size, files, err = a.pack(ended, r.Deployment.Persist, file)
		return err
	})
	isWhole := err == nil
	switch {
	case err != nil, files == 0:
	case size > mostPersisted:
		err = fmt.Errorf("they take %d MiB, and the limit is %d MiB", size>>20, mostPersisted>>20)
	default:
		err = a.insist(p, func() (err error) {
			saved.File, err = a.usher.upload(a.ctx, r.Env, r.Fleet, file)
			return err
		})
	}
	if a.ctx.Err() != nil {
		return nil
	}
	if err != nil {
		if kept := a.folder.path(unsavedDir, p.ID+".tar.gz"); isWhole && os.Rename(file, kept) == nil {
			err = fmt.Errorf("%w; machine %s keeps them for a week in %s", err, a.ID, kept)
		}
		p.log.Error().Err(err).Str("room", r.Room).Msg("the files of a room are not saved")
		saved.Error = firstBytes(err.Error(), agentapi.ErrorBytes)
	}
	return saved
}

func (a *Agent) insist(p *process, attempt func() error) error {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		err := attempt()
		passes := transient(err) || errors.Is(err, runner.ErrMachine) || errors.Is(err, syscall.ENOSPC) ||
			errors.Is(err, api.ErrFolderNotShared) || errors.Is(err, api.ErrUnauthorized)
		if !passes {
			return err
		}
		if p.log.Warn().Err(err).Msg("the files of a room cannot be saved yet"); !wait.For(a.ctx, pause) {
			return err
		}
	}
}

// pack writes an archive of some paths, and counts its files and their bytes.
func (a *Agent) pack(ended runner.Process, paths []string, name string) (size int64, files int, err error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, secret)
	if err != nil {
		return 0, 0, err
	}
	zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
	packed := tar.NewWriter(zipped)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = ended.Files(a.ctx, paths[i], func(h *tar.Header, content io.Reader) error {
			if !isKept(h) {
				return nil
			}
			err := packed.WriteHeader(&tar.Header{Typeflag: h.Typeflag, Name: h.Name, Linkname: h.Linkname, Size: h.Size, Mode: h.Mode, ModTime: h.ModTime.Truncate(time.Second)})
			if err == nil && h.Typeflag == tar.TypeReg {
				size, files = size+h.Size, files+1
				_, err = io.Copy(packed, content)
			}
			return err
		})
	}
	return size, files, errors.Join(err, packed.Close(), zipped.Close(), file.Close())
}

// isKept leaves out sockets and the like, and links that would mean something else on another machine.
func isKept(h *tar.Header) bool {
	if h.Typeflag == tar.TypeSymlink {
		return !path.IsAbs(h.Linkname) && filepath.IsLocal(path.Join(path.Dir(h.Name), h.Linkname))
	}
	return h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeLink
}

func (a *Agent) sweepUnsaved() {
	entries, _ := os.ReadDir(a.folder.path(unsavedDir)) // the next pass tries again
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unsavedKept {
			_ = os.Remove(a.folder.path(unsavedDir, entry.Name())) // likewise
		}
	}
}
