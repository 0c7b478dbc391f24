package hosting

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// These keep a call to a few ms. A room comes with its config, which may be large.
const (
	assignmentsPerCall   = 100
	assignedRoomsPerCall = 50
)

var (
	getAssignedRooms = store.NewScript[struct {
		Now   int64
		Rooms []struct {
			Room, Config string
			Assignments  []string
		}
	}]("hosting/get_assigned_rooms")
	listAssignments = store.NewScript[struct {
		store.Page
		Past, Present []string
	}]("hosting/list_assignments")
)

// AssignedRoom is a room with its config and its last placements, oldest first. An external room has none.
type AssignedRoom struct {
	api.Room
	Placements []api.RoomPlacement
}

// readAssignments reads a list of lua/hosting/lib/assignments.lua.
func readAssignments(assignments []string) []api.RoomPlacement {
	placements := make([]api.RoomPlacement, len(assignments))
	for i := range assignments {
		var words [5]string
		copy(words[:], strings.Fields(assignments[i]))
		placements[i] = api.RoomPlacement{Room: words[0], Session: words[1], Process: words[2], PlacedAt: record.Time(words[3])}
		if words[4] != "" {
			placements[i].LeftAt = new(record.Time(words[4]))
		}
	}
	return placements
}

// assignedRooms returns those of some rooms that are on record.
func (h *Hosting) assignedRooms(ctx context.Context, fleet store.Fleet, names []string) ([]AssignedRoom, error) {
	reply, err := getAssignedRooms.Run(ctx, h.store, fleet, store.Request{"names": names})
	rooms := make([]AssignedRoom, len(reply.Rooms))
	for i, found := range reply.Rooms {
		rooms[i] = AssignedRoom{record.Room(fleet.Name, found.Room, reply.Now), readAssignments(found.Assignments)}
		rooms[i].Config = record.Raw(found.Config)
	}
	return rooms, err
}

// AssignedRoom returns a room as it is now. It does not wake it.
func (h *Hosting) AssignedRoom(ctx context.Context, fleet store.Fleet, name string) (AssignedRoom, error) {
	if err := fleet.CheckRoom(name); err != nil {
		return AssignedRoom{}, err
	}
	rooms, err := h.assignedRooms(ctx, fleet, []string{name})
	if len(rooms) == 0 {
		return AssignedRoom{}, cmp.Or[error](err, api.ErrRoomNotFound.Errorf("there is no room %s in this fleet", name))
	}
	return rooms[0], nil
}

// RoomPlacements returns a room's last placements, oldest first.
func (h *Hosting) RoomPlacements(ctx context.Context, fleet store.Fleet, name string) ([]api.RoomPlacement, error) {
	room, err := h.AssignedRoom(ctx, fleet, name)
	return room.Placements, err
}

// ProcessPlacements returns the placements in a process, oldest first: all present ones, and the last that ended.
func (h *Hosting) ProcessPlacements(ctx context.Context, fleet store.Fleet, id string) ([]api.RoomPlacement, error) {
	// One comes twice if it ended between two pages, or went on after its process was lost. The later word holds.
	found := map[[2]string]api.RoomPlacement{}
	for page, err := range store.Pages(ctx, listAssignments, h.store, fleet, store.Request{"process": id, "size": assignmentsPerCall}) {
		if err != nil {
			return nil, err
		}
		for _, placement := range readAssignments(slices.Concat(page.Past, page.Present)) {
			found[[2]string{placement.Room, placement.Session}] = placement
		}
	}
	placements := slices.AppendSeq([]api.RoomPlacement{}, maps.Values(found))
	slices.SortFunc(placements, func(a, b api.RoomPlacement) int {
		return cmp.Or(a.PlacedAt.Compare(b.PlacedAt.Time), cmp.Compare(a.Room, b.Room), cmp.Compare(a.Session, b.Session))
	})
	return placements, nil
}

// RoomsOfProcess returns the rooms that are in a process, or else those that have left it and are still on record.
func (h *Hosting) RoomsOfProcess(ctx context.Context, fleet store.Fleet, id string, present bool) ([]AssignedRoom, error) {
	placements, err := h.ProcessPlacements(ctx, fleet, id)
	if err != nil {
		return nil, err
	}
	var names []string
	named := map[string]bool{}
	for _, placement := range placements {
		if (placement.LeftAt == nil) == present && !named[placement.Room] {
			names, named[placement.Room] = append(names, placement.Room), true
		}
	}
	rooms := []AssignedRoom{}
	for some := range slices.Chunk(names, assignedRoomsPerCall) {
		found, err := h.assignedRooms(ctx, fleet, some)
		if err != nil {
			return nil, err
		}
		for _, room := range found {
			// A room may have been forgotten, and its name given to one that was never here.
			if was, is := room.assignedTo(id); was && is == present {
				rooms = append(rooms, room)
			}
		}
	}
	return rooms, nil
}

// assignedTo reports whether a room has been in a process, and whether it is now.
func (r *AssignedRoom) assignedTo(process string) (was, is bool) {
	for _, placement := range r.Placements {
		if placement.Process == process {
			was, is = true, placement.LeftAt == nil
		}
	}
	return was, is
}
