package rooms

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/roomscan"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	getRoom = store.NewScript[struct {
		Now                  int64
		Room, Roster, Config string
		Members              map[string]string
		Removed, StillListed []string
		Removals             int
	}]("rooms/get_room")
	freeRooms = store.NewScript[struct {
		store.Page
		Now   int64
		Rooms []string
	}]("seats/free_rooms")
)

// Room returns a room as it is now, with its roster.
func (r *Registry) Room(ctx context.Context, fleet Fleet, name string) (api.Room, error) {
	if err := fleet.CheckRoom(name); err != nil {
		return api.Room{}, err
	}
	reply, err := getRoom.Run(ctx, r.store, fleet, store.Request{"room": name})
	if err != nil {
		return api.Room{}, err
	}
	room := record.Room(fleet.Name, reply.Room, reply.Now)
	room.Config = record.Raw(reply.Config)
	// The connected come in their server's order, and the admitted after them in none.
	var admitted []api.RosterEntry
	room.Roster = []api.RosterEntry{}
	for player, seat := range record.Seats(reply.Roster) {
		switch entry := (api.RosterEntry{Player: player, Seat: seat, Team: reply.Members[player]}); seat {
		case api.SeatConnected:
			room.Roster = append(room.Roster, entry)
		case api.SeatAdmitted:
			admitted = append(admitted, entry)
		case api.SeatHeld:
			room.Holds = append(room.Holds, entry)
		}
	}
	for _, entries := range [][]api.RosterEntry{admitted, room.Holds} {
		slices.SortFunc(entries, func(a, b api.RosterEntry) int { return cmp.Compare(a.Player, b.Player) })
	}
	room.Removed, room.RemovedCount = slices.Sorted(slices.Values(reply.Removed)), reply.Removals
	room.StillListed = slices.Sorted(slices.Values(reply.StillListed))
	room.Roster = append(room.Roster, admitted...)
	return room, nil
}

// Rooms yields each of a fleet's rooms once, without its roster and in no
// order. It reads in pages, so a room that comes or goes meanwhile may be left
// out. An error is the last thing that it yields.
func (r *Registry) Rooms(ctx context.Context, fleet Fleet) iter.Seq2[api.Room, error] {
	return func(yield func(api.Room, error) bool) {
		for room, err := range roomscan.Rooms(ctx, r.store, fleet) {
			room.Attributes = maps.Clone(room.Attributes) // the caller's to change
			if !yield(room, err) {
				return
			}
		}
	}
}

// FreeRooms returns fresh, open, public rooms as they are now, fewest free seats first. With a range that has
// both ends, the nearest to its middle come first.
func (r *Registry) FreeRooms(ctx context.Context, fleet Fleet, query api.FreeRoomsQuery) ([]api.Room, error) {
	limit, limitErr := limits.PageSize(query.Limit)
	attributes := record.Attributes(query.Attributes)
	criteria, criteriaErr := criteriaOf(&api.ReservationRequest{Where: query.Where, AnyVersion: query.AnyVersion}, attributes, query.Region != "")
	if err := cmp.Or(
		fleet.Check(),
		limitErr,
		criteriaErr,
		limits.Field("region", limits.Optional(limits.CheckName, query.Region)),
		limits.Field("min_free", limits.CheckRange(int64(query.MinFree), 0, limits.Capacity)),
		checkVersion(query.Version, query.AnyVersion),
		limits.Field("attributes", record.CheckAttributes(attributes)),
	); err != nil {
		return nil, err
	}

	rooms, seen := []api.Room{}, map[string]bool{}
	for after := ""; len(rooms) < limit; {
		reply, err := freeRooms.Run(ctx, r.store, fleet, store.Request{
			"hashes": record.Hashes(attributes), "region": query.Region, "min_free": max(1, query.MinFree), "version": store.UnlessZero(query.Version),
			"limit": limit - len(rooms), "cursor": after, "criteria": criteria,
		})
		if errors.Is(err, errUpgrading) {
			if err = r.upgradePage(ctx, fleet); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		// Between two calls a room can move past the place where the first stopped.
		for _, text := range reply.Rooms {
			if room := record.Room(fleet.Name, text, reply.Now); !seen[room.Name] {
				rooms, seen[room.Name] = append(rooms, room), true
			}
		}
		if after = reply.Cursor; after == "" {
			break
		}
	}
	if criteria == nil || !criteria.Shape.HasMiddle {
		slices.SortStableFunc(rooms, func(a, b api.Room) int { return a.Free - b.Free })
	}
	return rooms, nil
}
