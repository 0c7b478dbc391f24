package gameserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// pollInterval holds where the system does not tell of changes.
const pollInterval = 100 * time.Millisecond

// roomsFile is the agent's list of this process's rooms.
type roomsFile struct {
	path string

	// mu is held from a read until it has been acted on, so that no older one follows a newer.
	mu      sync.Mutex
	last    []byte
	failing bool
}

// watchRoomsFile reads the file now, and after each change until ctx ends.
func (s *Server) watchRoomsFile(ctx context.Context) {
	// The folder is watched, because a rename puts another file in this one's place.
	changes, err := watchFolder(filepath.Dir(s.hosting.file.path))
	s.readRoomsFile()
	go func() {
		if err == nil {
			stop := context.AfterFunc(ctx, func() { _ = changes.Close() })
			for events := make([]byte, 4096); err == nil; s.readRoomsFile() {
				_, err = changes.Read(events)
			}
			if stop() {
				_ = changes.Close()
			}
		}
		// Linux gives a user only so many watchers, often 128.
		for poll := time.Tick(pollInterval); ; s.readRoomsFile() {
			select {
			case <-ctx.Done():
				return
			case <-poll:
			}
		}
	}()
}

// readRoomsFile changes nothing when the file cannot be read: the replies to beats still bring every command.
func (s *Server) readRoomsFile() {
	f := &s.hosting.file
	f.mu.Lock()
	defer f.mu.Unlock()
	rooms, changed, err := f.read()

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
	case err != nil && !f.failing:
		s.tell(fmt.Errorf("USHER_ROOMS_FILE cannot be read, so rooms open only with the next beat: %w", err))
	case changed:
		s.takeListing(rooms)
	}
	f.failing = err != nil
}

func (f *roomsFile) read() (rooms []api.HostedRoom, changed bool, err error) {
	text, err := os.ReadFile(f.path)
	if err != nil || f.last != nil && bytes.Equal(text, f.last) {
		return nil, false, err
	}
	var file api.RoomsFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, false, err
	}
	if slices.ContainsFunc(file.Rooms, func(room api.HostedRoom) bool { return room.Name == "" || room.Session == "" }) {
		return nil, false, errors.New("a room in it has no name or no session")
	}
	f.last = text
	return file.Rooms, true, nil
}
