package hosting

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// An order's id is its fleet, or logsOrder, then a space and what the scripts know it by.
const (
	logsOrder = "logs"
	mostDone  = 100_000
)

var (
	pollMachine = store.NewScript[struct {
		Fleets []string
		Orders []agentapi.Order
	}]("hosting/poll_machine")
	readOrders = store.NewScript[struct{ Orders []storedOrder }]("hosting/read_orders")
)

// Poll takes an agent's word that some orders are done, and waits for more while patience lasts.
func (h *Hosting) Poll(ctx, patience context.Context, agent Agent, poll *agentapi.Poll) (agentapi.Orders, error) {
	if len(poll.Done) > mostDone {
		return agentapi.Orders{}, limits.Field("done", fmt.Errorf("has more than %d", mostDone))
	}
	r := &orderReader{Hosting: h, agent: agent, done: map[string][]string{}, orders: []agentapi.Order{}}
	for _, id := range poll.Done {
		source, own, _ := strings.Cut(id, " ")
		r.done[source] = append(r.done[source], own)
	}
	wait := time.Duration(min(poll.WaitMS, agentapi.LongestPollMS)) * time.Millisecond
	err := h.store.Await(patience, store.MachineTopic(agent.Machine), wait, func() (bool, error) {
		err := r.look(ctx)
		return len(r.orders) > 0, err
	})
	return agentapi.Orders{Orders: r.orders}, err
}

// orderReader is one poll.
type orderReader struct {
	*Hosting
	agent Agent
	// done holds the orders that are done, by their source, until the store has been told.
	done map[string][]string
	// fleets are those that the last look found the machine to have, and read those that this look has read.
	fleets []string
	read   map[string]bool
	orders []agentapi.Order
}

// look reads the orders. Players wait both for an order and for the word that it is done, so the
// fleets that are likely to have either go first.
func (r *orderReader) look(ctx context.Context) error {
	r.read = map[string]bool{}
	woken := len(r.fleets) > 0
	if err := r.readFleets(ctx, slices.AppendSeq(r.fleets, maps.Keys(r.done))); err != nil || woken && len(r.orders) > 0 {
		return err
	}
	reply, err := pollMachine.Run(ctx, r.store, store.Global, r.request(logsOrder))
	if err != nil {
		return err
	}
	r.done, r.fleets = nil, reply.Fleets
	for _, order := range reply.Orders {
		if r.agent.Reach.Has(store.Fleet{Env: order.Env, Name: order.Fleet}) {
			r.orders = append(r.orders, order)
		}
	}
	return r.readFleets(ctx, r.fleets)
}

func (r *orderReader) request(source string) store.Request {
	return store.Request{"machine": r.agent.Machine, "done": append([]string{}, r.done[source]...)}
}

func (r *orderReader) readFleets(ctx context.Context, names []string) error {
	for _, name := range names {
		fleet := store.ParseFleet(name)
		if r.read[name] || fleet.Check() != nil || !r.agent.Reach.Has(fleet) {
			continue
		}
		r.read[name] = true
		reply, err := readOrders.Run(ctx, r.store, fleet, r.request(name))
		if err != nil {
			return err
		}
		for i := range reply.Orders {
			r.orders = append(r.orders, reply.Orders[i].shown(fleet))
		}
	}
	return nil
}

// storedOrder is one order of lua/hosting/read_orders.lua.
type storedOrder struct {
	ID, Process string
	Start       *struct {
		Deployment    storedDeployment
		Secret, Saved string
		Rooms         []record.Hosted
	}
	Open   *record.Hosted
	Remove *struct{ Name, Session string }
	Stop   *struct{ DelayMS int64 }
	Kick   *struct{ Player string }
	Report *bool
}

func (o *storedOrder) shown(fleet store.Fleet) agentapi.Order {
	order := agentapi.Order{ID: fleet.String() + " " + o.ID, Env: fleet.Env, Fleet: fleet.Name, Process: o.Process}
	switch {
	case o.Start != nil:
		order.Do, order.Start = agentapi.DoStart, &agentapi.Start{Deployment: o.Start.Deployment.shown(), Rooms: []api.HostedRoom{}, AppSecret: o.Start.Secret}
		order.Start.Saved, order.Start.ImageDigest = o.Start.Saved, o.Start.Deployment.Record.Digest
		for _, room := range o.Start.Rooms {
			order.Start.Rooms = append(order.Start.Rooms, room.Shown())
		}
	case o.Open != nil:
		order.Do, order.Room = agentapi.DoOpen, new(o.Open.Shown())
	case o.Remove != nil:
		order.Do, order.Room = agentapi.DoRemove, &api.HostedRoom{Name: o.Remove.Name, Session: o.Remove.Session, Attributes: map[string]string{}}
	case o.Kick != nil:
		player, _ := hex.DecodeString(o.Kick.Player) // the script wrote it
		order.Do, order.Player = agentapi.DoKick, string(player)
	case o.Report != nil:
		order.Do = agentapi.DoReport
	case o.Stop != nil:
		order.Do, order.DelayMS = agentapi.DoStop, o.Stop.DelayMS
	}
	return order
}
