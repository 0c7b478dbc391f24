package studio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// HostedEnv is the environment in which [Studio.Host] deploys. The agent's key must be confined to it.
const HostedEnv = "dev"

const (
	hostedFleet = "number-hunt"
	// classicFleet runs the same game with its SDK off, so its rooms take no commands.
	classicFleet = "number-hunt-classic"
	// tableNames bounds the rooms that usher remembers as destroyed, since a new room replaces its namesake.
	tableNames = 90
)

// hosted runs the studio's hosted fleets.
type hosted struct {
	staff
	ok     func(error) bool
	region string
	tables atomic.Int64

	mu    sync.Mutex
	crowd *sim.Crowd
}

// Host deploys the example game, which command starts on the machines of a region, and has players
// play it until ctx ends. It returns early if the game cannot be started.
func (s *Studio) Host(ctx context.Context, region string, command []string) error {
	h := &hosted{staff: s.sites[0].staff, ok: s.ok, region: region, crowd: sim.NewCrowd(sim.Fork(s.hostingRand))}
	if err := h.release(ctx, command); err != nil {
		return err
	}
	var tables sync.WaitGroup
	for _, fleet := range []string{hostedFleet, hostedFleet, hostedFleet, classicFleet} {
		random := sim.Fork(s.hostingRand)
		tables.Go(func() {
			for h.runTable(ctx, fleet, random); wait.For(ctx, 2*time.Second); {
				h.runTable(ctx, fleet, random)
			}
		})
	}
	tables.Wait()
	return nil
}

// release gives the fleets a past: a first version with a saved game, and a second one.
func (h *hosted) release(ctx context.Context, command []string) error {
	deploy := func(fleet, build string, rooms int, flags ...string) error {
		_, err := h.pipeline.Deploy(ctx, fleet, api.DeploymentRequest{
			Command: slices.Concat(command, flags), Env: map[string]string{"BUILD": build}, Activate: api.ActivateNow,
			RoomsPerProcess: &rooms, Capacity: new(6), MemoryMB: 64,
			IdleTimeoutMS: new(int64(60_000)), StopGraceMS: new(int64(3000)),
		})
		return err
	}
	if err := deploy(hostedFleet, "1.0.3", 4); err != nil {
		return err
	}
	const saved = "book-club"
	if _, err := h.matchmaker.CreateRoom(ctx, hostedFleet, api.RoomRequest{Region: h.region, Name: saved, Private: true}); err != nil {
		return err
	}
	if _, err := h.matchmaker.Connection(ctx, hostedFleet, saved, 2*time.Minute); err != nil {
		return err
	}
	return errors.Join(
		h.operator.SuspendRoom(ctx, hostedFleet, saved),
		deploy(hostedFleet, "1.1.0", 4),
		deploy(classicFleet, "0.4.2", 1, "--no-sdk"),
	)
}

// runTable makes a room, and keeps players coming to it until it is destroyed.
func (h *hosted) runTable(ctx context.Context, fleet string, random *rand.Rand) {
	name := fmt.Sprint("table-", 10+h.tables.Add(1)%tableNames)
	_, err := h.matchmaker.CreateRoom(ctx, fleet, api.RoomRequest{
		Region: h.region, Name: name, Config: json.RawMessage(`{"highest":100}`),
		Attributes: map[string]string{"mode": sim.Pick(random, []string{"casual", "ranked"})},
	})
	if !h.ok(err) {
		return
	}
	var players sync.WaitGroup
	defer players.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for pause := tick; wait.For(ctx, pause); pause = sim.Seconds(2, 6).Draw(random) {
		room, err := h.matchmaker.Room(ctx, fleet, name)
		if !h.ok(err) || room.Status == api.StatusDestroyed {
			return
		}
		// A reservation would wake a room that an operator has suspended.
		if room.Status == api.StatusActive && room.Placement == api.PlacementOpen {
			guest, random := h.guest(), sim.Fork(random)
			players.Go(func() { h.visit(ctx, room, guest, random) })
		}
	}
}

func (h *hosted) guest() sim.Party {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.crowd.Party(sim.Habits{LargestParty: 1, Travel: sim.Seconds(1, 3), Stay: sim.Seconds(15, 45)})
}

func (h *hosted) visit(ctx context.Context, room api.Room, guest sim.Party, random *rand.Rand) {
	seats, err := h.matchmaker.Reserve(ctx, room.Fleet, api.ReservationRequest{Players: guest.Players, Room: room.Name})
	if !h.ok(err) || !wait.For(ctx, guest.Travel) {
		return
	}
	ticket := seats.Tickets[0]
	if room.Fleet == hostedFleet {
		playGuessing(ctx, room.Connect, ticket.Ticket+" "+room.Name, guest.Stay, random)
		return
	}
	// This server checks no ticket, and tells usher of nobody's leaving.
	playGuessing(ctx, room.Connect, ticket.Player, guest.Stay, random)
	h.ok(h.matchmaker.FreeSeat(ctx, room.Fleet, room.Name, ticket.Player))
}
