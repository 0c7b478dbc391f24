package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/regions"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const dormantPerPage = 200

var (
	createRoom = store.NewScript[struct {
		Now  int64
		Room string
	}]("hosting/create_room", store.Durable)
	connectRoom = store.NewScript[struct {
		Now        int64
		Room       string
		ExtraPorts []api.NamedPort
	}]("hosting/connect_room")
	wakeRoom    = store.NewScript[store.Done]("hosting/wake_room", store.Durable)
	updateRoom  = store.NewScript[store.Done]("hosting/update_room", store.Durable)
	suspendRoom = store.NewScript[store.Done]("hosting/suspend_room", store.Durable)
	scanDormant = store.NewScript[struct {
		store.Page
		Now   int64
		Rooms []string
	}]("hosting/scan_dormant")
)

// CreateRoom makes a hosted room, in a process that has space or else in a new one. The room is starting.
func (h *Hosting) CreateRoom(ctx context.Context, fleet store.Fleet, request api.RoomRequest) (api.Room, error) {
	inOrder, regionsErr := regionsOf(&request)
	plan, planErr := record.CheckedPlan("", &request)
	if err := cmp.Or(
		regionsErr,
		limits.Field("name", limits.Optional(limits.CheckRoomName, request.Name)),
		limits.Field("version", limits.CheckVersion(request.Version)),
		planErr,
	); err != nil {
		return api.Room{}, err
	}
	reply, err := pool.Run(ctx, createRoom, h.pool, fleet, store.Request{"regions": append([]string{}, inOrder...), "plan": plan}.For(&request))
	if err != nil {
		return api.Room{}, err
	}
	room := record.Room(fleet.Name, reply.Room, reply.Now)
	room.Config = request.Config
	return room, nil
}

func regionsOf(request *api.RoomRequest) ([]string, error) {
	switch {
	case len(request.Latencies) == 0 && request.MaxLatencyMS == 0:
		return []string{request.Region}, limits.Field("region", limits.CheckName(request.Region))
	case len(request.Latencies) > 0 && request.Region != "":
		return nil, limits.Field("latencies", errors.New("cannot go with region; send one of the two"))
	}
	players := slices.Collect(maps.Keys(request.Latencies))
	if len(players) > limits.Party {
		return nil, limits.Field("latencies", fmt.Errorf("has more than %d players", limits.Party))
	}
	return regions.InOrder(&api.ReservationRequest{Players: players, Latencies: request.Latencies, MaxLatencyMS: request.MaxLatencyMS})
}

// UpdateRoom changes a hosted room, live or suspended.
func (h *Hosting) UpdateRoom(ctx context.Context, fleet store.Fleet, name string, update api.RoomUpdate) error {
	wanted := api.RoomRequest{Name: name, Config: update.Config, Capacity: update.Capacity, Attributes: update.Attributes, Private: or(update.Private, false)}
	if string(wanted.Config) == "null" {
		wanted.Config = nil
	}
	plan, err := record.CheckedPlan("", &wanted)
	if err := cmp.Or(fleet.CheckRoom(name), err); err != nil {
		return err
	}
	request := store.Request{"room": name, "capacity": plan.Capacity}
	if update.ChangesConfig() {
		request["config"], request["kinds"] = plan.Config, plan.Kinds
	}
	if update.Private != nil {
		request["private"] = plan.Private
	}
	if update.Attributes != nil {
		request["attributes"], request["hashes"] = plan.Attributes, plan.Hashes
	}
	return updateRoom.Do(ctx, h.store, fleet, request)
}

// Connection says how to reach a room, and wakes it if it is suspended. It waits for the room to be
// active, but no longer than waitMS or than patience lasts, and not past another suspension.
func (h *Hosting) Connection(ctx, patience context.Context, fleet store.Fleet, name string, waitMS int) (api.Connection, error) {
	if err := cmp.Or(fleet.CheckRoom(name), limits.Field("wait_ms", limits.CheckRange(int64(waitMS), 0, limits.WaitMS))); err != nil {
		return api.Connection{}, err
	}
	var connection api.Connection
	first := true
	err := h.store.Await(patience, store.RoomTopic(fleet, name), time.Duration(waitMS)*time.Millisecond, func() (_ bool, err error) {
		connection, err = h.connection(ctx, fleet, name, first)
		if first && connection.Status == api.StatusSuspended {
			if _, err = pool.Run(ctx, wakeRoom, h.pool, fleet, store.Request{"room": name, "capped": h.store.Caller.Keyless}); err == nil {
				connection, err = h.connection(ctx, fleet, name, false)
			}
		}
		first = false
		return connection.Status == api.StatusActive || connection.Status == api.StatusSuspended, err
	})
	return connection, err
}

// connection takes one look. Unless it only peeks, a room that failed to wake is refused with the cause.
func (h *Hosting) connection(ctx context.Context, fleet store.Fleet, name string, peek bool) (c api.Connection, err error) {
	reply, err := connectRoom.Run(ctx, h.store, fleet, store.Request{"room": name, "peek": peek})
	if err != nil {
		return c, err
	}
	room := record.Room(fleet.Name, reply.Room, reply.Now)
	if c.Status = room.Status; room.Hosting != api.HostingExternal {
		c.Process = room.Instance
	}
	if room.Status == api.StatusActive {
		c.Transport, c.Host, c.Port, c.ExtraPorts = room.Connect.Transport, room.Connect.Host, room.Connect.Port, reply.ExtraPorts
	}
	return c, nil
}

// SuspendRoom takes a hosted room out of its process, and keeps it to be woken.
func (h *Hosting) SuspendRoom(ctx context.Context, fleet store.Fleet, name string) error {
	if err := fleet.CheckRoom(name); err != nil {
		return err
	}
	return suspendRoom.Do(ctx, h.store, fleet, store.Request{"room": name})
}

// DormantRooms yields a fleet's suspended rooms, or its destroyed ones. An error is the last thing that it yields.
func (h *Hosting) DormantRooms(ctx context.Context, fleet store.Fleet, status api.Status) iter.Seq2[api.Room, error] {
	return func(yield func(api.Room, error) bool) {
		for page, err := range store.Pages(ctx, scanDormant, h.store, fleet, store.Request{"status": status, "size": dormantPerPage}) {
			if err != nil {
				yield(api.Room{}, err)
				return
			}
			for _, text := range page.Rooms {
				if !yield(record.Room(fleet.Name, text, page.Now), nil) {
					return
				}
			}
		}
	}
}
