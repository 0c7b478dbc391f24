package rooms

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/regions"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var reserveScript = store.NewListScript("seats/reserve", store.Durable|store.Batched)

// Reserve finds a room and holds a seat in it for every player, or for none. It
// gives up the players' earlier holds in the fleet.
func (r *Registry) Reserve(ctx context.Context, fleet Fleet, request api.ReservationRequest) (api.Reservation, error) {
	reservation, err := r.reserve(ctx, fleet, request)
	r.store.Counters().CountReservation(outcomeOf(err))
	return reservation, err
}

func outcomeOf(err error) string {
	if err == nil {
		return "ok"
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return string(refusal.Code)
	}
	return string(api.ErrInternal)
}

func (r *Registry) reserve(ctx context.Context, fleet Fleet, request api.ReservationRequest) (api.Reservation, error) {
	attributes := record.Attributes(request.Attributes)
	if err := cmp.Or(
		fleet.Check(),
		checkParty(request.Players),
		limits.Field("room", limits.Optional(limits.CheckRoomName, request.Room)),
		limits.Field("strategy", limits.OneOf(request.Strategy, api.StrategyPack, api.StrategySpread)),
		checkVersion(request.Version, request.AnyVersion),
		limits.Field("attributes", record.CheckAttributes(attributes)),
	); err != nil {
		return api.Reservation{}, err
	}
	request.Players, request.Team = lenient.Filled(request.Players), lenient.Filled(request.Team)
	inOrder, regionsErr := regions.InOrder(&request)
	data, dataErr := dataOf(&request)
	criteria, criteriaErr := criteriaOf(&request, attributes, !slices.Contains(inOrder, ""))
	if err := cmp.Or(regionsErr, dataErr, criteriaErr); err != nil {
		return api.Reservation{}, err
	}
	plan, err := planOf(&request)
	if err != nil {
		return api.Reservation{}, err
	}

	// An empty list and one left out are the same request.
	request.Regions, request.MaxLatencyMS, request.Latencies = inOrder, 0, nil
	random := store.RandomID(reservationIDBytes + secretBytes*len(request.Players))
	p := &partyArgs{
		operation: store.OperationIfKeyed(r.store, reserveScript, wholeRequest{request, request.AnyVersion, request.NewRoom}),
		id:        random[:reservationIDSize], secrets: random[reservationIDSize:],
		players: record.List(request.Players), data: data, weight: len(request.Players) + len(data)/dataPerWeight,
		room: request.Room, hashes: record.Hashes(attributes), regions: record.List(inOrder), spread: request.Strategy == api.StrategySpread,
	}
	if criteria != nil {
		p.criteria = store.JSON(criteria)
	}
	hosted := hostedSeats{Version: request.Version, Plan: plan}
	reply, err := r.seatParty(ctx, fleet, p, hosted)
	if err == nil && pool.Needs(reply) {
		reply, err = r.pool.Schedule(ctx, fleet, func(offer *pool.Offer) (store.List, error) {
			return r.seatParty(ctx, fleet, p, hostedSeats{hosted.Version, hosted.Plan, offer})
		})
	}
	if err != nil {
		return api.Reservation{}, err
	}
	var text string
	if reply, err = reply.Outcome(); err == nil {
		err = reply.Scan(&text)
	}
	if err != nil {
		return api.Reservation{}, err
	}

	given := record.ReadSeats(fleet.Name, text)
	deadline, secrets := given.Deadline, given.Secrets
	reservation := api.Reservation{Room: given.Room, ExpiresInMS: deadline - given.Now, Team: given.Team}
	reservation.ID = reservationID(given.ID, reservation.Room.Name)
	for i, player := range request.Players {
		t := ticket{player: player, secret: secrets[i*secretSize:][:secretSize], deadline: deadline, created: reservation.Room.CreatedAt.UnixMilli()}
		reservation.Tickets = append(reservation.Tickets, api.Ticket{Player: player, Ticket: t.encode(fleet, reservation.Room.Name)})
	}
	return reservation, nil
}

// wholeRequest also has the fields that a request's own JSON leaves out.
type wholeRequest struct {
	api.ReservationRequest
	Any  bool         `json:"any_version,omitempty"`
	Made *api.NewRoom `json:"new_room,omitempty"`
}

// hostedSeats is what a reservation asks of hosting (lua/hosting/lib/hosted_seats.lua).
type hostedSeats struct {
	Version int          `json:"version,omitempty"`
	Plan    *record.Plan `json:"plan,omitempty"`
	Offer   *pool.Offer  `json:"offer,omitempty"`
}

// partyArgs is a reservation as reserve.lua takes it.
type partyArgs struct {
	operation, id, players, secrets, data string
	weight                                int

	room, hashes, regions, criteria string
	spread                          bool
	// query joins those five with how far the search has come.
	query string
}

// seatParty runs reserve.lua until its search is through.
func (r *Registry) seatParty(ctx context.Context, fleet Fleet, p *partyArgs, hosted hostedSeats) (store.List, error) {
	spread, hosting, position, after := "", "", "1", ""
	if p.spread {
		spread = "spread"
	}
	if hosted != (hostedSeats{}) {
		hosting = store.JSON(hosted)
	}
	for {
		p.query = record.Fields(p.room, p.hashes, p.regions, spread, hosting, p.criteria, position, after)
		reply, err := r.doSeats(ctx, r.reservations, fleet, []any{&p.operation, &p.id, &p.players, &p.secrets, &p.data, &p.query}, p.weight)
		switch reply.Word() {
		case "again":
			err = reply[1:].Scan(&position, &after)
		case string(errUpgrading):
			position, after, err = "1", "", r.upgradePage(ctx, fleet)
		default:
			return reply, err
		}
		if err != nil {
			return nil, err
		}
	}
}

func checkParty(players []string) error {
	if size := len(lenient.Filled(players)); size == 0 || size > limits.Party {
		return limits.Field("players", fmt.Errorf("lists %d, and a party is 1 to %d players", size, limits.Party))
	}
	for i, player := range players {
		if player == "" {
			continue
		}
		err := limits.CheckID(player)
		if err == nil && slices.Contains(players[:i], player) {
			err = fmt.Errorf("%s is in the party twice", limits.Quote(player))
		}
		if err != nil {
			return limits.Field(fmt.Sprintf("players[%d]", i), err)
		}
	}
	return nil
}

// dataOf returns each player's data as a list in the party's order, or "" when none has any.
func dataOf(request *api.ReservationRequest) (string, error) {
	if len(request.Data) == 0 {
		return "", nil
	}
	list := make([]string, len(request.Players))
	for player, data := range request.Data {
		at, compact := slices.Index(request.Players, player), new(bytes.Buffer)
		if at < 0 {
			return "", limits.Field("data", fmt.Errorf("%s is not one of the players", limits.Quote(player)))
		}
		err := json.Compact(compact, data)
		if err == nil && compact.Len() > limits.SeatData {
			err = fmt.Errorf("takes %d bytes, and the limit is %d", compact.Len(), limits.SeatData)
		}
		if list[at] = compact.String(); err != nil {
			return "", limits.Field("data["+limits.Quote(player)+"]", err)
		}
	}
	return record.List(list), nil
}
