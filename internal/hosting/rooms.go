package hosting

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const dormantPerPage = 200

var (
	createRoomScript  = store.NewDurableScript("hosting/create_room")
	connectRoomScript = store.NewScript("hosting/connect_room")
	// Only a look that wakes the room waits for replicas.
	wakeRoomScript    = store.NewDurableScript("hosting/connect_room")
	updateRoomScript  = store.NewDurableScript("hosting/update_room")
	suspendRoomScript = store.NewDurableScript("hosting/suspend_room")
	scanDormantScript = store.NewScript("hosting/scan_dormant")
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
		fleet.Check(),
		limits.Field("region", limits.CheckName(request.Region)),
		limits.Field("name", limits.Optional(limits.CheckRoomName, request.Name)),
		limits.Field("version", limits.CheckVersion(request.Version)),
		checkPlan(or(request.Capacity, 0), attributes, request.Config),
	); err != nil {
		return api.Room{}, err
	}
	plan := record.NewPlan(request.Name, attributes, request.Private)
	plan.Capacity, plan.Version = request.Capacity, request.Version
	reply, err := h.pool.Do(ctx, createRoomScript, fleet,
		h.store.Operation(createRoomScript, &request), h.store.Caller.Actor, request.Region, store.JSON(plan), string(request.Config))
	if err != nil {
		return api.Room{}, err
	}
	room := record.Room(fleet.Name, reply.String(1), reply.Int(0))
	room.Config = request.Config
	return room, nil
}

// UpdateRoom gives a hosted room, live or suspended, another config.
func (h *Hosting) UpdateRoom(ctx context.Context, fleet store.Fleet, name string, update api.RoomUpdate) error {
	config := string(update.Config)
	if config == "null" {
		config = ""
	}
	err := cmp.Or(fleet.CheckRoom(name), checkConfig(update.Config))
	if err == nil {
		_, err = h.store.Do(ctx, updateRoomScript, fleet, h.store.Operation(updateRoomScript, name, config), h.store.Caller.Actor, name, config)
	}
	return err
}

// Connection says how to reach a room, and wakes it if it is suspended. It waits for the room to be
// active, but no longer than waitMS or than patience lasts, and not past another suspension.
func (h *Hosting) Connection(ctx, patience context.Context, fleet store.Fleet, name string, waitMS int) (api.Connection, error) {
	if err := cmp.Or(fleet.CheckRoom(name), limits.Field("wait_ms", limits.CheckRange(int64(waitMS), 0, limits.WaitMS))); err != nil {
		return api.Connection{}, err
	}
	var connection api.Connection
	intent := "peek"
	err := h.store.Await(patience, store.RoomTopic(fleet, name), time.Duration(waitMS)*time.Millisecond, func() (bool, error) {
		room, reply, err := h.lookAtRoom(ctx, connectRoomScript, fleet, name, intent)
		if err == nil && intent != "" && room.Status == api.StatusSuspended {
			if intent = "wake"; h.store.Caller.Keyless {
				intent = "capped"
			}
			room, reply, err = h.lookAtRoom(ctx, wakeRoomScript, fleet, name, intent)
		}
		if intent = ""; err != nil {
			return false, err
		}
		if room.Hosting != api.HostingExternal {
			connection.Process = room.Instance
		}
		if connection.Status = room.Status; room.Status != api.StatusActive {
			return room.Status == api.StatusSuspended, nil
		}
		connection.Transport, connection.Host, connection.Port = room.Connect.Transport, room.Connect.Host, room.Connect.Port
		if connection.ExtraPorts = []api.NamedPort{}; reply.String(2) != "" {
			err = reply.Decode(2, &connection.ExtraPorts)
		}
		return true, err
	})
	return connection, err
}

func (h *Hosting) lookAtRoom(ctx context.Context, script *store.Script, fleet store.Fleet, name, intent string) (api.Room, store.Reply, error) {
	reply, err := h.pool.Do(ctx, script, fleet, name, intent)
	if err != nil {
		return api.Room{}, nil, err
	}
	return record.Room(fleet.Name, reply.String(1), reply.Int(0)), reply, nil
}

// SuspendRoom takes a hosted room out of its process, and keeps it to be woken.
func (h *Hosting) SuspendRoom(ctx context.Context, fleet store.Fleet, name string) error {
	err := fleet.CheckRoom(name)
	if err == nil {
		_, err = h.store.Do(ctx, suspendRoomScript, fleet, h.store.Operation(suspendRoomScript, name), h.store.Caller.Actor, name)
	}
	return err
}

// DormantRooms yields a fleet's suspended rooms, or its destroyed ones. An error is the last thing that it yields.
func (h *Hosting) DormantRooms(ctx context.Context, fleet store.Fleet, status api.Status) iter.Seq2[api.Room, error] {
	return func(yield func(api.Room, error) bool) {
		for page, err := range h.store.Pages(ctx, scanDormantScript, fleet, dormantPerPage, string(status)) {
			if err != nil {
				yield(api.Room{}, err)
				return
			}
			for i := 1; i < len(page); i++ {
				if !yield(record.Room(fleet.Name, page.String(i), page.Int(0)), nil) {
					return
				}
			}
		}
	}
}
