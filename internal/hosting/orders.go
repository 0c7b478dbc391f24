package hosting

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/agentapi"
	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// An order's id is its fleet, or logsOrder, then a space and what the scripts know it by.
const (
	logsOrder = "logs"
	mostDone  = 100_000
)

var (
	pollMachineScript = store.NewScript("poll_machine")
	readOrdersScript  = store.NewScript("read_orders")
)

// Poll takes an agent's word that some orders are done, and waits for more while patience lasts.
func (h *Hosting) Poll(ctx, patience context.Context, agent Agent, poll *agentapi.Poll) (agentapi.Orders, error) {
	if len(poll.Done) > mostDone {
		return agentapi.Orders{}, limits.Field("done", fmt.Errorf("has more than %d", mostDone))
	}
	done := map[string][]any{}
	for _, id := range poll.Done {
		source, own, _ := strings.Cut(id, " ")
		done[source] = append(done[source], own)
	}
	var orders []agentapi.Order
	wait := time.Duration(min(poll.WaitMS, agentapi.LongestPollMS)) * time.Millisecond
	err := h.store.Await(patience, store.MachineTopic(agent.Machine), wait, func() (_ bool, err error) {
		orders, err = h.orders(ctx, agent, done)
		clear(done)
		return len(orders) > 0, err
	})
	return agentapi.Orders{Orders: orders}, err
}

func (h *Hosting) orders(ctx context.Context, agent Agent, done map[string][]any) ([]agentapi.Order, error) {
	orders, read := []agentapi.Order{}, map[string]bool{logsOrder: true}
	readFleet := func(name string) error {
		fleet := store.ParseFleet(name)
		if read[name] || fleet.Check() != nil || !agent.Reach.Has(fleet) {
			return nil
		}
		read[name] = true
		reply, err := h.store.Do(ctx, readOrdersScript, fleet, append([]any{agent.Machine}, done[name]...)...)
		for i := 0; i < len(reply) && err == nil; i++ {
			var order agentapi.Order
			order, err = readOrder(fleet, reply.List(i))
			orders = append(orders, order)
		}
		return err
	}
	// An open that is done makes its room active, for which someone waits.
	for name := range done {
		if err := readFleet(name); err != nil {
			return nil, err
		}
	}
	reply, err := h.store.DoGlobal(ctx, pollMachineScript, append([]any{agent.Machine}, done[logsOrder]...)...)
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(reply) && err == nil; i++ {
		var order agentapi.Order
		if err = reply.Decode(i, &order); agent.Reach.Has(store.Fleet{Env: order.Env, Name: order.Fleet}) {
			orders = append(orders, order)
		}
	}
	for i, fleets := 0, reply.List(0); i < len(fleets); i++ {
		err = cmp.Or(err, readFleet(fleets.String(i)))
	}
	return orders, err
}

// readOrder reads one order of lua/read_orders.lua.
func readOrder(fleet store.Fleet, reply store.Reply) (order agentapi.Order, err error) {
	order = agentapi.Order{
		ID: fleet.String() + " " + reply.String(0), Env: fleet.Env, Fleet: fleet.Name,
		Process: reply.String(1), Do: agentapi.Action(reply.String(2)),
	}
	room := func(i int) api.HostedRoom { return record.HostedRoom(reply.List(i).String(0), reply.List(i).String(1)) }
	switch order.Do {
	case agentapi.DoStart:
		order.Start = &agentapi.Start{Rooms: []api.HostedRoom{}}
		if order.Start.Deployment, err = readDeployment(reply.List(3)); len(reply) > 4 {
			order.Start.Rooms = append(order.Start.Rooms, room(4))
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
