package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func roomsCommand() *cobra.Command {
	return group("rooms", "List, watch, make and act on rooms", listRoomsCommand,
		roomVerb("show FLEET/NAME", "Show a room, its roster and its placements", showRoom),
		roomVerb("delete FLEET/NAME", "Void a room's holds and tell its server to close it", deleteRoom),
		roomVerb("suspend FLEET/NAME", "Take a hosted room out of its process, and keep it for later", suspendRoom),
		watchRoomsCommand(), kickCommand(), drainRoomCommand(), createRoomCommand(), connectRoomCommand(), updateRoomCommand(), reserveCommand())
}

func listRoomsCommand() *cobra.Command {
	var q api.RoomsQuery
	var most int
	cmd := listVerb("List live rooms, fullest first", func(ctx context.Context, r *remote) error {
		rooms, err := fetchRooms(ctx, r, q, most)
		if err != nil {
			return err
		}
		r.json(api.RoomList{Rooms: rooms})
		t := r.table(roomColumns...)
		for _, room := range rooms {
			t.row(roomCells(room)...)
		}
		t.flush()
		return nil
	})
	roomFilterFlags(cmd, &q)
	flags := cmd.Flags()
	flags.StringVar(&q.Sort, "sort", "", "sort by `FIELD`: players, name, fleet, region, placement, heartbeat, created or instance")
	flags.StringVar(&q.Order, "order", "", "the `ORDER`: asc or desc")
	positiveFlag(flags, &most, "limit", "list at most `N` rooms (default: all)")
	scopeVariables(flags, "rooms")
	return cmd
}

func roomFilterFlags(cmd *cobra.Command, q *api.RoomsQuery) {
	flags := cmd.Flags()
	filterFlag(flags, &q.Fleet, "fleet", "only rooms of this `FLEET`")
	filterFlag(flags, &q.Region, "region", "only rooms in this `REGION`")
	filterFlag(flags, &q.Instance, "instance", "only rooms of this `INSTANCE`")
	filterFlag(flags, &q.Hosting, "hosting", "only this `HOSTING`: external, pooled or managed")
	filterFlag(flags, &q.Status, "status", "only this `STATUS`: starting, active or suspended")
	filterFlag(flags, &q.Placement, "placement", "only this `PLACEMENT`: open, full, draining, self_closed or session_closing")
	filterFlag(flags, &q.Heartbeat, "heartbeat", "only this `HEARTBEAT`: fresh or stale")
	filterFlag(flags, &q.StudioState, "studio-state", "only rooms in this studio `STATE`")
	filterFlag(flags, &q.Search, "search", "only rooms with this `TEXT` in their name, fleet, instance or region")
	switchFlag(flags, &q.Private, "private", "only private rooms, or with =false only public ones")
	flags.IntVar(&q.MinFree, "min-free", 0, "only rooms with `N` free seats or more")
	q.Attributes = pairsFlag(flags, "attr", "only rooms with the attribute `KEY=VALUE`; may be repeated")
	completeFlag(cmd, "hosting", choices("external", "pooled", "managed"))
	completeFlag(cmd, "status", choices("starting", "active", "suspended"))
	completeFlag(cmd, "fleet", complete(fleetNames))
}

// fetchRooms returns the rooms that match: all of them when most is 0.
func fetchRooms(ctx context.Context, r *remote, q api.RoomsQuery, most int) ([]api.Room, error) {
	q.Limit = pageSize(most)
	return collect(r.Rooms(ctx, q), most)
}

var roomColumns = []string{"ROOM", "REGION", "PLAYERS", "HELD", "PLACEMENT", "HEARTBEAT", "INSTANCE", "STATE", "NOTES"}

func roomCells(room api.Room) []any {
	players := fmt.Sprintf("%d/%d", room.Players, room.Capacity)
	return []any{room.ID, room.Region, players, room.Held, room.Placement, room.Heartbeat, room.Instance, room.StudioState, roomNotes(room)}
}

// roomNotes names what is unusual about a room.
func roomNotes(room api.Room) string {
	var notes remarks
	notes.add(room.Status != api.StatusActive, string(room.Status))
	notes.add(room.Private, "private")
	notes.add(room.Over > 0, fmt.Sprintf("%d over capacity", room.Over))
	notes.add(room.RosterMismatch, "roster mismatch")
	notes.add(isDeaf(room), "takes no commands")
	return notes.String()
}

// isDeaf says whether a room has a server, and that server cannot hear usher.
func isDeaf(room api.Room) bool {
	return !room.TakesCommands && room.Status == api.StatusActive
}
