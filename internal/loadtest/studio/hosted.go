package studio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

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
	*environment
	region string
	tables atomic.Int64
}

// Host deploys the example game, which command starts on the machines of a region, and has players
// play it until ctx ends. It returns early if the game cannot be started.
func (s *Studio) Host(ctx context.Context, region string, command []string) error {
	h := &hosted{environment: s.environments[0], region: region}
	if err := h.release(ctx, command); err != nil {
		return err
	}
	var tables sync.WaitGroup
	for _, fleet := range []string{hostedFleet, hostedFleet, hostedFleet, classicFleet} {
		tables.Go(func() {
			for h.runTable(ctx, fleet); wait.For(ctx, 2*time.Second); {
				h.runTable(ctx, fleet)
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
func (h *hosted) runTable(ctx context.Context, fleet string) {
	name := fmt.Sprint("table-", 10+h.tables.Add(1)%tableNames)
	_, err := h.matchmaker.CreateRoom(ctx, fleet, api.RoomRequest{
		Region: h.region, Name: name, Config: json.RawMessage(`{"highest":100}`),
		Attributes: map[string]string{"mode": pick([]string{"casual", "ranked"})},
	})
	if !h.ok(err) {
		return
	}
	var players sync.WaitGroup
	defer players.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for pause := time.Second / 2; wait.For(ctx, pause); pause = seconds(2, 6) {
		room, err := h.matchmaker.Room(ctx, fleet, name)
		if !h.ok(err) || room.Status == api.StatusDestroyed {
			return
		}
		// A reservation would wake a room that an operator has suspended.
		if room.Status == api.StatusActive && room.Placement == api.PlacementOpen {
			players.Go(func() { h.visit(ctx, room, h.players.next()) })
		}
	}
}

func (h *hosted) visit(ctx context.Context, room api.Room, player string) {
	seats, err := h.matchmaker.Reserve(ctx, room.Fleet, api.ReservationRequest{Players: []string{player}, Room: room.Name})
	if !h.ok(err) || !wait.For(ctx, seconds(1, 3)) {
		return
	}
	if room.Fleet == hostedFleet {
		guessNumbers(ctx, room.Connect, seats.Tickets[0].Ticket+" "+room.Name)
		return
	}
	// This server checks no ticket, and tells usher of nobody's leaving.
	guessNumbers(ctx, room.Connect, player)
	h.ok(h.matchmaker.FreeSeat(ctx, room.Fleet, room.Name, player))
}

// guessNumbers is a player of the example game, who leaves after a while or when the server hangs up.
// They take no hints, so that a match lasts some minutes.
func guessNumbers(ctx context.Context, address api.Connect, join string) {
	ctx, leave := context.WithTimeout(ctx, seconds(15, 45))
	defer leave()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.Host, strconv.Itoa(address.Port)))
	if err != nil {
		return // the room has gone meanwhile
	}
	defer conn.Close()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // however it ends, the visit is over
		leave()
	}()
	_, err = fmt.Fprintln(conn, "join", join)
	for err == nil && wait.For(ctx, seconds(4, 12)) {
		_, err = fmt.Fprintln(conn, "guess", 1+rand.N(100))
	}
}
