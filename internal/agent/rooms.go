package agent

import (
	"slices"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/sidecar"
	"github.com/usher-rooms/usher/registry/api"
)

// openRoom puts a room into the rooms file, in place of any of its name.
func (a *Agent) openRoom(p *process, room api.HostedRoom) error {
	rooms := slices.Clone(a.recordOf(p).Rooms)
	if i := slices.IndexFunc(rooms, func(r api.HostedRoom) bool { return sameRoom(r, room) }); i >= 0 {
		rooms[i] = room
	} else {
		rooms = append(slices.DeleteFunc(rooms, func(r api.HostedRoom) bool { return r.Name == room.Name }), room)
	}
	return a.setRooms(p, rooms)
}

// removeRoom takes a room out of the file, unless a later session has taken its name.
func (a *Agent) removeRoom(p *process, room api.HostedRoom) error {
	rooms := slices.Clone(a.recordOf(p).Rooms)
	return a.setRooms(p, slices.DeleteFunc(rooms, func(r api.HostedRoom) bool { return sameRoom(r, room) }))
}

func sameRoom(a, b api.HostedRoom) bool { return a.Name == b.Name && a.Session == b.Session }

// setRooms writes the file first, since a report says what is in it. Players wait for the file alone:
// should the record miss a change, usher sees that in a report and orders it again.
func (a *Agent) setRooms(p *process, rooms []api.HostedRoom) error {
	if err := a.writeRooms(p, rooms); err != nil {
		return err
	}
	if a.locked(func() { p.Rooms = rooms }); p.Deployment.Agones {
		sidecar.Process.Wake(p.dir)
	}
	a.tasks.Go(func() { a.trySave(p) })
	return nil
}

// writeRooms makes a file that any user can read, in a folder that the runtime opens to the game server's.
func (a *Agent) writeRooms(p *process, rooms []api.HostedRoom) error {
	if err := makeDir(a.folder.path(roomsDir, p.ID), closed); err != nil {
		return err
	}
	file := api.RoomsFile{Rooms: append([]api.HostedRoom{}, rooms...)}
	return a.folder.replace(a.folder.path(roomsDir, p.ID, runner.RoomsFile), encode(file), 0o644)
}
