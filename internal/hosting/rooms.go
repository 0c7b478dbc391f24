package hosting

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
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

// checkPlan checks what a room is made of, but for its name.
func checkPlan(capacity int, attributes []record.Attribute, config []byte) error {
	return cmp.Or(
		limits.Field("capacity", limits.CheckRange(int64(capacity), 0, limits.Capacity)),
		limits.Field("attributes", record.CheckAttributes(attributes)),
		checkConfig(config),
	)
}

func checkConfig(config []byte) error {
	if len(config) > limits.Config {
		return limits.Field("config", fmt.Errorf("takes %d bytes, and the limit is %d", len(config), limits.Config))
	}
	return nil
}

// CreateRoom makes a hosted room, in a process that has space or else in a new one. The room is starting.
func (h *Hosting) CreateRoom(ctx context.Context, fleet store.Fleet, request api.RoomRequest) (api.Room, error) {
	attributes := record.Attributes(request.Attributes)
	if err := cmp.Or(
		limits.Field("region", limits.CheckName(request.Region)),
		limits.Field("name", limits.Optional(limits.CheckRoomName, request.Name)),
		limits.Field("version", limits.CheckVersion(request.Version)),
		checkPlan(or(request.Capacity, 0), attributes, request.Config),
	); err != nil {
		return api.Room{}, err
	}
	plan := record.NewPlan(request.Name, attributes, request.Private)
	plan.Capacity, plan.Version = request.Capacity, request.Version
	plan.SetConfig(request.Config)
	reply, err := pool.Run(ctx, createRoom, h.pool, fleet, store.Request{"region": request.Region, "plan": plan}.For(&request))
	if err != nil {
		return api.Room{}, err
	}
	room := record.Room(fleet.Name, reply.Room, reply.Now)
	room.Config = request.Config
	return room, nil
}

// UpdateRoom gives a hosted room, live or suspended, another config.
func (h *Hosting) UpdateRoom(ctx context.Context, fleet store.Fleet, name string, update api.RoomUpdate) error {
	config := string(update.Config)
	if config == "null" {
		config = ""
	}
	if err := cmp.Or(fleet.CheckRoom(name), checkConfig(update.Config)); err != nil {
		return err
	}
	return updateRoom.Do(ctx, h.store, fleet, store.Request{"room": name, "config": config, "kinds": placeholder.ReadConfig(update.Config).Kinds()})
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
