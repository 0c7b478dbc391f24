package agent

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

// What the data folder holds.
const (
	machineFile  = "machine.json"
	portsFile    = "ports.json"
	recordsDir   = "records"
	processesDir = "processes"
	roomsDir     = "rooms"
	// No process can change a build in buildsDir. In sharedBuildsDir, those of version 1 worked.
	buildsDir, sharedBuildsDir = "unpacked", "builds"
	// imagesDir is the container runtime's, and unsavedDir has the saves that usher did not take.
	imagesDir, unsavedDir = "images", "unsaved"
	// draftsDir has the files that are being written.
	draftsDir = "drafts"
)

// formatVersion is that of every file in which the agent keeps its own state.
const formatVersion = 2

// Other users may pass through to a rooms file or a working folder, but list nothing and read no secret.
const (
	passable fs.FileMode = 0o711
	closed   fs.FileMode = 0o700
	secret   fs.FileMode = 0o600
)

var errNewerFormat = errors.New("was written by a newer usher; run that one, or give another --data-dir")

// folder is the data folder, which one agent has at a time.
type folder struct {
	root    string
	lock    *flock.Flock
	machine identity
}

// identity is what a machine keeps for good.
type identity struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Token   string `json:"token"`
	// ForwardPort is in the USHER_URL of running containers, so it must not change.
	ForwardPort int `json:"forward_port,omitempty"`
}

func openFolder(dir string) (*folder, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		err = makeDir(root, passable)
	}
	if err != nil {
		return nil, flagError("data-dir", err)
	}
	f := &folder{root: root, lock: flock.New(filepath.Join(root, "lock"))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, flagError("data-dir", err)
	} else if !locked {
		return nil, fmt.Errorf("another agent is using %s; stop it, or give this one its own --data-dir and --ports", root)
	}
	// A newer usher's folder is left as it is.
	if err := readState(f.path(machineFile), new(identity)); errors.Is(err, errNewerFormat) {
		return nil, errors.Join(err, f.Close())
	}
	err = errors.Join(os.RemoveAll(f.path(draftsDir)), makeDir(f.path(draftsDir), closed), makeDir(f.path(recordsDir), closed),
		makeDir(f.path(processesDir), passable), makeDir(f.path(roomsDir), closed), makeDir(f.path(imagesDir), closed), makeDir(f.path(unsavedDir), closed))
	if err == nil {
		err = f.identify()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// guardRooms keeps the machine's other users from the rooms files. A plain process
// must pass through the folder above its own, while a container has its own mounted.
func (f *folder) guardRooms(runtime api.Runtime) error {
	if runtime == api.RuntimeContainer {
		return os.Chmod(f.path(roomsDir), closed)
	}
	return os.Chmod(f.path(roomsDir), passable)
}

func (f *folder) Close() error { return f.lock.Close() }

func (f *folder) path(parts ...string) string { return filepath.Join(f.root, filepath.Join(parts...)) }

var notInName = regexp.MustCompile(`^[^A-Za-z0-9]+|[^A-Za-z0-9_.-]`)

func (f *folder) identify() error {
	err := readState(f.path(machineFile), &f.machine)
	if err == nil && !agentapi.OwnsMachine(f.machine.ID, f.machine.Token) {
		return fmt.Errorf("%s is damaged: its token is not that of its id; remove it to join as a new machine", f.path(machineFile))
	}
	// An earlier agent would not save the files of this one's processes.
	if err == nil && f.machine.Version < formatVersion {
		f.machine.Version = formatVersion
		return f.saveIdentity()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	host, _ := os.Hostname() // the name is only for people
	name := cmp.Or(notInName.ReplaceAllString(host, ""), "machine")
	token := rand.Text()
	f.machine = identity{Version: formatVersion, ID: agentapi.MachineID(name[:min(len(name), 40)], token), Token: token}
	return f.saveIdentity()
}

// saveIdentity alone waits for the disk. All else is about processes, which do not outlast a power cut.
func (f *folder) saveIdentity() error {
	if err := f.replace(f.path(machineFile), encode(f.machine), secret); err != nil {
		return err
	}
	file, err := os.Open(f.path(machineFile))
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// replace puts a whole new file at path, so that a reader never sees a part.
func (f *folder) replace(path string, data []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(f.path(draftsDir), "")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(mode), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // or else the next start does
	}
	return err
}

// readState reads a file that has a version.
func readState(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > formatVersion {
		return fmt.Errorf("%s %w", path, errNewerFormat)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// makeDir makes a folder and its parents with a mode, whatever the umask. It leaves alone those that exist.
func makeDir(path string, mode fs.FileMode) error {
	err := os.Mkdir(path, mode)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeDir(filepath.Dir(path), mode); err == nil {
			err = os.Mkdir(path, mode)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return os.Chmod(path, mode)
}
