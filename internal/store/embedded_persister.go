package store

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/store/journal"
)

// syncCommand is answered once the disk has every change that was answered before it.
const syncCommand = "USHER.SYNC"

// diskFailure starts the refusal of a command while the journal cannot be written.
const diskFailure = "USHERDISK "

// mendEvery is the least time between two tries at a disk that has failed.
const mendEvery = time.Second

// persister stands between the connections and miniredis. It runs one command or script at a time, and
// puts what that wrote in the journal before anyone sees it. While the journal lacks something that
// memory has, every command is refused.
type persister struct {
	front *server.Server
	log   zerolog.Logger
	// dataDir is absolute, for messages.
	dataDir string

	mu      sync.Mutex
	memory  *memory
	journal *journal.Journal
	clocks  clocks
	// changed says that something was written since the store was opened.
	changed bool
	mendAt  time.Time
}

func journalDir(dataDir string) string { return filepath.Join(dataDir, "store") }

// HasEmbeddedData reports whether an embedded store has used a data folder.
func HasEmbeddedData(dataDir string) bool {
	return dataDir != "" && journal.Exists(journalDir(dataDir))
}

func openPersister(redis *miniredis.Miniredis, dataDir string, log zerolog.Logger) (*persister, error) {
	memory, err := newMemory(redis)
	if err != nil {
		return nil, err
	}
	p := &persister{front: server.NewServerConn(), log: log, memory: memory, clocks: clocks{}}
	p.dataDir, _ = filepath.Abs(dataDir) // without a working folder, the next step fails too
	// The journal's own folder is private, but an agent that shares this one must let other users through.
	if err = os.MkdirAll(dataDir, 0o755); err == nil {
		p.journal, err = journal.Open(journalDir(dataDir), memory.replay)
	}
	afresh := fmt.Sprintf("to start afresh, move away %s and %s, and then 'usher import' any backup", journalDir(dataDir), journal.Mark(journalDir(dataDir)))
	switch {
	case errors.Is(err, journal.ErrLocked):
		return nil, fmt.Errorf("%w; stop it, or give this one its own --data-dir. To share data, front ends need --redis", err)
	case errors.Is(err, journal.ErrMissing):
		return nil, fmt.Errorf("%w. Put a copy back; or %s", err, afresh)
	case errors.Is(err, journal.ErrNewer):
		return nil, fmt.Errorf("%w; run a later usher, or give another --data-dir", err)
	case errors.Is(err, journal.ErrDamaged):
		return nil, fmt.Errorf("%w. It is left as it is: put a copy back; or %s", err, afresh)
	case err != nil:
		return nil, fmt.Errorf("the data folder cannot be used: %w; --data-dir takes another", err)
	}
	p.front.SetPreHook(p.serve)
	return p, nil
}

func (p *persister) dial() net.Conn {
	client, served := net.Pipe()
	p.front.ServeConn(served)
	return client
}

func (p *persister) serve(peer *server.Peer, name string, args ...string) (done bool) {
	var reply string
	var err error
	if name == syncCommand {
		reply, err = "+OK\r\n", p.journal.Sync()
	} else {
		reply, err = p.run(peer, append([]string{name}, args...))
	}
	if err == nil {
		peer.WriteRaw(reply)
		return true
	}
	// Which of the folder's files it was is of no use.
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	peer.WriteError(fmt.Sprintf("%sthe embedded store cannot write to the disk that has %s, its --data-dir: %v", diskFailure, p.dataDir, err))
	return true
}

func (p *persister) run(peer *server.Peer, command []string) (reply string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if command[0] == "SUBSCRIBE" {
		p.memory.server.Dispatch(peer, command) // messages go straight to the connection
		return "", nil
	}
	if err := p.mend(); err != nil {
		return "", err
	}
	reply, written := p.memory.run(peer, command)
	p.changed = p.changed || len(written) > 0
	if p.clocks.absorb(written) {
		return reply, nil
	}
	if err := p.journal.Append(append(p.clocks.take(), written...)); err != nil {
		return "", err
	}
	if p.journal.Outgrown() {
		if err := p.rewrite(); err != nil {
			p.log.Warn().Err(err).Msg("the embedded store cannot shorten its journal, which grows meanwhile; see to --data-dir")
		}
	}
	return reply, nil
}

// mend brings the disk up to memory after a failed write. So the change that failed takes effect
// then, as one may whose answer was lost.
func (p *persister) mend() error {
	err := p.journal.Err()
	if err == nil || time.Now().Before(p.mendAt) {
		return err
	}
	err = p.rewrite()
	p.mendAt = time.Now().Add(mendEvery)
	return err
}

func (p *persister) rewrite() error {
	err := p.journal.Rewrite(p.memory.snapshot)
	if err == nil {
		clear(p.clocks)
	}
	return err
}

// close leaves a snapshot alone, which has the clocks too, and in which any cut is noticed.
func (p *persister) close() (err error) {
	p.front.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed {
		if err = p.rewrite(); err != nil {
			err = fmt.Errorf("the embedded store cannot write its last snapshot, so the next start reads its journal: %w", errors.Join(err, p.journal.Sync()))
		}
		p.changed = false
	}
	return errors.Join(err, p.journal.Close())
}
