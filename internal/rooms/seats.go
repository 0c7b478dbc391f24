package rooms

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// A party weighs partyWeight, and one more for each player and for so many bytes of data.
const partyWeight, dataPerWeight = 3, 2048

var (
	seatLimits  = store.BatchLimits{CallWeight: 100 * (partyWeight + 1), FleetWeight: 5 * (partyWeight + 1), WaitWeight: 10_000 * (partyWeight + 1)}
	admitScript = store.NewListScript("seats/admit", store.Durable|store.Batched)
	freeSeats   = store.NewScript[store.Done]("seats/free_seats", store.Durable)
)

// seatJob is one party's or one ticket's share of a script call.
type seatJob struct {
	args  []any
	reply store.List
}

func (r *Registry) newSeatBatcher(script *store.ListScript) *store.Batcher[*seatJob] {
	return store.NewPipeline(r.store, seatLimits, script, seatArgs, func(jobs []*seatJob, replies store.List) (err error) {
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = replies[min(i, len(replies)):].Scan(&jobs[i].reply)
		}
		return err
	})
}

func seatArgs(jobs []*seatJob) (args []any, isLight bool) {
	args = make([]any, 0, len(jobs)*len(jobs[0].args))
	for _, job := range jobs {
		args = append(args, job.args...)
	}
	return args, false
}

func (*Registry) doSeats(ctx context.Context, batcher *store.Batcher[*seatJob], fleet Fleet, args []any, players int) (store.List, error) {
	job := &seatJob{args: args}
	if err := batcher.Do(ctx, fleet, job, partyWeight+players); err != nil {
		return nil, err
	}
	return job.reply, nil
}

// Admit redeems a ticket at a room's door, and says whose it is.
func (r *Registry) Admit(ctx context.Context, fleet Fleet, room, ticket string) (api.Admission, error) {
	err := fleet.CheckRoom(room)
	// A ticket that came over a line-based protocol may still have its line end.
	if ticket = strings.TrimSpace(ticket); err == nil && ticket == "" {
		err = limits.Field("ticket", limits.ErrMissing)
	}
	if err != nil {
		return api.Admission{}, err
	}
	t := decodeTicket(fleet, room, ticket)
	args := []any{r.store.Operation(admitScript, room, ticket), room, t.player, t.secret, t.deadline, t.created, r.store.Caller.Process}
	reply, err := r.doSeats(ctx, r.admissions, fleet, args, 1)
	if err == nil {
		reply, err = reply.Outcome()
	}
	var config, team, data string
	if err == nil && len(reply) > 1 {
		err = reply.Scan(&config, &team, &data)
	} else if err == nil {
		err = reply.Scan(&config)
	}
	if err != nil {
		return api.Admission{}, err
	}
	return api.Admission{Player: t.player, Config: record.Raw(config), Team: team, Data: record.Raw(data)}, nil
}

// FreeSeat frees a player's held or admitted seat, if there is one, and bans nobody.
func (r *Registry) FreeSeat(ctx context.Context, fleet Fleet, room, player string) error {
	if err := cmp.Or(limits.Field("player", limits.CheckID(player)), fleet.CheckRoom(room)); err != nil {
		return err
	}
	return freeSeats.Do(ctx, r.store, fleet, store.Request{"room": room, "player": player})
}

// FreeReservation frees the seats that a reservation still holds, if any.
func (r *Registry) FreeReservation(ctx context.Context, fleet Fleet, id string) error {
	err := fleet.Check()
	own, room, ok := splitReservationID(id)
	if err != nil || !ok {
		return cmp.Or[error](err, api.ErrNotFound.Errorf("%s is not the id of a reservation", limits.Quote(id)))
	}
	if err := freeSeats.Do(ctx, r.store, fleet, store.Request{"room": room, "reservation": own}); !errors.Is(err, api.ErrRoomNotFound) {
		return err
	}
	return nil
}
