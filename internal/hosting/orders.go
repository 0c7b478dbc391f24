package hosting

import (
	"cmp"
	"context"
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
	pollMachineScript = store.NewScript("hosting/poll_machine")
	readOrdersScript  = store.NewScript("hosting/read_orders")
)

// Poll takes an agent's word that some orders are done, and waits for more while patience lasts.
func (h *Hosting) Poll(ctx, patience context.Context, agent Agent, poll *agentapi.Poll) (agentapi.Orders, error) {
	if len(poll.Done) > mostDone {
		return agentapi.Orders{}, limits.Field("done", fmt.Errorf("has more than %d", mostDone))
	}
	r := &orderReader{Hosting: h, agent: agent, done: map[string][]any{}, orders: []agentapi.Order{}}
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
	done map[string][]any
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
	reply, err := r.store.DoGlobal(ctx, pollMachineScript, append([]any{r.agent.Machine}, r.done[logsOrder]...)...)
	if err != nil {
		return err
	}
	r.done, r.fleets = nil, nil
	for i := 1; i < len(reply) && err == nil; i++ {
		var order agentapi.Order
		if err = reply.Decode(i, &order); r.agent.Reach.Has(store.Fleet{Env: order.Env, Name: order.Fleet}) {
			r.orders = append(r.orders, order)
		}
	}
	for i := range reply.List(0) {
		r.fleets = append(r.fleets, reply.List(0).String(i))
	}
	return cmp.Or(err, r.readFleets(ctx, r.fleets))
}

func (r *orderReader) readFleets(ctx context.Context, names []string) error {
	for _, name := range names {
		fleet := store.ParseFleet(name)
		if r.read[name] || fleet.Check() != nil || !r.agent.Reach.Has(fleet) {
			continue
		}
		r.read[name] = true
		reply, err := r.store.Do(ctx, readOrdersScript, fleet, append([]any{r.agent.Machine}, r.done[name]...)...)
		for i := 0; i < len(reply) && err == nil; i++ {
			var order agentapi.Order
			order, err = readOrder(fleet, reply.List(i))
			r.orders = append(r.orders, order)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readOrder reads one order of lua/hosting/read_orders.lua.
func readOrder(fleet store.Fleet, reply store.Reply) (order agentapi.Order, err error) {
	order = agentapi.Order{
		ID: fleet.String() + " " + reply.String(0), Env: fleet.Env, Fleet: fleet.Name,
		Process: reply.String(1), Do: agentapi.Action(reply.String(2)),
	}
	room := func(i int) api.HostedRoom { return record.HostedRoom(reply.List(i).String(0), reply.List(i).String(1)) }
	switch order.Do {
	case agentapi.DoStart:
		order.Start = &agentapi.Start{Rooms: []api.HostedRoom{}, AppSecret: reply.String(4)}
		if order.Start.Deployment, err = readDeployment(reply.List(3)); len(reply) > 5 {
			order.Start.Rooms = append(order.Start.Rooms, room(5))
		}
	case agentapi.DoOpen:
		order.Room = new(room(3))
	case agentapi.DoRemove:
		order.Room = &api.HostedRoom{Name: reply.String(3), Session: reply.String(4), Attributes: map[string]string{}}
	case agentapi.DoStop:
		order.DelayMS = reply.Int(3)
	}
	return order, err
}
