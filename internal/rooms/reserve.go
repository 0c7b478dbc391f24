package rooms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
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
		limits.Field("version", limits.CheckVersion(request.Version)),
		limits.Field("attributes", record.CheckAttributes(attributes)),
	); err != nil {
		return api.Reservation{}, err
	}
	request.Players = filled(request.Players)
	regions, err := regionsToTry(&request)
	if err != nil {
		return api.Reservation{}, err
	}

	// An empty list and one left out are the same request.
	request.Regions, request.MaxLatencyMS, request.Latencies = regions, 0, nil
	random := store.RandomID(reservationIDBytes + secretBytes*len(request.Players))
	p := &partyArgs{
		operation: store.OperationIfKeyed(r.store, reserveScript, request), id: random[:reservationIDSize], secrets: random[reservationIDSize:],
		players: record.List(request.Players), size: len(request.Players),
		room: request.Room, hashes: record.Hashes(attributes), regions: record.List(regions), spread: request.Strategy == api.StrategySpread,
	}
	hosted := hostedSeats{Version: request.Version}
	if request.Create {
		hosted.Plan = new(record.NewPlan(request.Room, attributes, isPrivate(&request)))
		hosted.Plan.Version = request.Version
	}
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
	reservation := api.Reservation{Room: given.Room, ExpiresInMS: deadline - given.Now}
	reservation.ID = reservationID(given.ID, reservation.Room.Name)
	for i, player := range request.Players {
		t := ticket{player: player, secret: secrets[i*secretSize:][:secretSize], deadline: deadline, created: reservation.Room.CreatedAt.UnixMilli()}
		reservation.Tickets = append(reservation.Tickets, api.Ticket{Player: player, Ticket: t.encode(fleet, reservation.Room.Name)})
	}
	return reservation, nil
}

// isPrivate takes a room's name for a join code, which is no invitation to strangers.
func isPrivate(request *api.ReservationRequest) bool {
	if request.Private != nil {
		return *request.Private
	}
	return request.Room != ""
}

// hostedSeats is what a reservation asks of hosting (lua/hosting/lib/hosted_seats.lua).
type hostedSeats struct {
	Version int          `json:"version,omitempty"`
	Plan    *record.Plan `json:"plan,omitempty"`
	Offer   *pool.Offer  `json:"offer,omitempty"`
}

// partyArgs is a reservation as reserve.lua takes it.
type partyArgs struct {
	operation, id, players, secrets string
	size                            int

	room, hashes, regions string
	spread                bool
	// query joins those four with how far the search has come.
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
		p.query = record.Fields(p.room, p.hashes, p.regions, spread, hosting, position, after)
		reply, err := r.doSeats(ctx, r.reservations, fleet, []any{&p.operation, &p.id, &p.players, &p.secrets, &p.query}, p.size)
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

// filled returns a list less the empty slots that a fixed array has.
func filled(list []string) []string {
	if !slices.Contains(list, "") {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return item == "" })
}

func checkParty(players []string) error {
	if size := len(filled(players)); size == 0 || size > limits.Party {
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

// regionsToTry returns the regions in order, where "" is any region. With none, no room can fit.
func regionsToTry(request *api.ReservationRequest) ([]string, error) {
	regions, field := filled(request.Regions), "regions"
	switch {
	case len(request.Latencies) > 0 && len(regions) > 0:
		return nil, limits.Field("latencies", errors.New("cannot go with regions; send one of the two"))
	case request.MaxLatencyMS < 0 || request.MaxLatencyMS > 0 && len(request.Latencies) == 0:
		return nil, limits.Field("max_latency_ms", errors.New("needs latencies, and cannot be negative"))
	case len(request.Latencies) > 0:
		var err error
		field = "latencies"
		if regions, err = byLatency(request); err != nil {
			return nil, limits.Field(field, err)
		}
	case len(regions) == 0 && len(request.Regions) > 0:
		return nil, limits.Field(field, lenient.ErrEmptyScope)
	case len(regions) == 0:
		return []string{""}, nil
	}
	if len(regions) > limits.Regions {
		return nil, limits.Field(field, fmt.Errorf("has more than %d regions", limits.Regions))
	}
	for _, region := range regions {
		if err := limits.CheckName(region); err != nil {
			return nil, limits.Field(field+": a region's name", err)
		}
	}
	return regions, nil
}

// byLatency orders regions by the party's worst latency. A player with no
// figures at all accepts any region; one with some accepts only those. A 0 is a
// figure that was never filled in, unless all are, as on one machine.
func byLatency(request *api.ReservationRequest) ([]string, error) {
	worst, measured, players := map[string]float64{}, map[string]int{}, 0
	zeroIsUnset := hasTime(request.Latencies)
	for player, latencies := range request.Latencies {
		if !slices.Contains(request.Players, player) {
			return nil, fmt.Errorf("%s is not one of the players", limits.Quote(player))
		}
		figures := 0
		for region, ms := range latencies {
			if !(ms >= 0) {
				return nil, fmt.Errorf("%v for %s is not a time; leave out a region that cannot be reached", ms, limits.Quote(region))
			}
			if ms > 0 || !zeroIsUnset {
				worst[region], measured[region], figures = max(worst[region], ms), measured[region]+1, figures+1
			}
		}
		players += min(1, figures)
	}
	if players == 0 {
		return nil, errors.New("has no region for any player")
	}
	maps.DeleteFunc(worst, func(region string, ms float64) bool {
		return measured[region] < players || request.MaxLatencyMS > 0 && ms > float64(request.MaxLatencyMS)
	})
	return slices.SortedFunc(maps.Keys(worst), func(a, b string) int {
		return cmp.Or(cmp.Compare(worst[a], worst[b]), cmp.Compare(a, b))
	}), nil
}

func hasTime(byPlayer map[string]map[string]float64) bool {
	for _, latencies := range byPlayer {
		for _, ms := range latencies {
			if ms > 0 {
				return true
			}
		}
	}
	return false
}
