package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// bands are how far a room's rating may be from the party's, as the party goes on waiting.
var bands = []float64{50, 100, 200, 400}

var fiveAgainstFive = map[string]api.Team{"red": {Capacity: 5}, "blue": {Capacity: 5}, "watch": {Capacity: 4, Spectators: true}}

// rankedQuery has each player's rating, which a real matchmaker takes from its own records.
type rankedQuery struct {
	Party map[string]float64 `json:"party"`
}

// ranked seats a party on one team: in a gap of a running match, or else in the lobby that is nearest its rating.
func (s *seats) ranked(ctx context.Context, q rankedQuery) (api.Reservation, error) {
	if len(q.Party) == 0 {
		return api.Reservation{}, api.ErrInvalidRequest.Errorf(`send {"party": {"NAME": RATING}}`)
	}
	party := api.ReservationRequest{Players: slices.Sorted(maps.Keys(q.Party)), Exclusive: true, Data: map[string]json.RawMessage{}}
	var rating float64
	for player, own := range q.Party {
		party.Data[player] = fmt.Appendf(nil, `{"mmr":%v}`, own)
		rating += own / float64(len(q.Party))
	}
	rating = math.Round(rating)

	for round := 0; ; round++ {
		band, isLast := bands[round], round == len(bands)-1
		reservation, err := s.backfill(ctx, party, rating, band)
		if errors.Is(err, api.ErrNoRoom) {
			search := party
			search.Where = map[string]api.Condition{"mmr": {GTE: new(rating - band), LTE: new(rating + band)}}
			if isLast && s.create {
				search.NewRoom = &api.NewRoom{Teams: fiveAgainstFive}
			}
			reservation, err = s.usher.Reserve(ctx, s.fleet, search)
		}
		if isLast || !errors.Is(err, api.ErrNoRoom) {
			return reservation, err
		}
		select {
		case <-time.After(s.widenEvery):
		case <-ctx.Done():
			return api.Reservation{}, ctx.Err()
		}
	}
}

// backfill tries the running matches that have lost a player. The list may be old, and the reservation decides.
func (s *seats) backfill(ctx context.Context, party api.ReservationRequest, rating, band float64) (api.Reservation, error) {
	gaps := api.RoomsQuery{Fleet: s.fleet, Placement: api.PlacementSelfClosed, MinFree: len(party.Players), Private: new(false)}
	for room, err := range s.usher.Rooms(ctx, gaps) {
		if err != nil {
			return api.Reservation{}, err
		}
		if mmr, err := strconv.ParseFloat(room.Attributes["mmr"], 64); err != nil || math.Abs(mmr-rating) > band {
			continue
		}
		party.Room, party.AllowClosed = room.Name, true
		reservation, err := s.usher.Reserve(ctx, s.fleet, party)
		// After an outage the party may hold seats there, so only a refusal leads on.
		if err == nil || errors.Is(err, api.ErrUnavailable) || errors.Is(err, api.ErrPlayerInMatch) {
			return reservation, err
		}
	}
	return api.Reservation{}, api.ErrNoRoom
}

type watchQuery struct {
	Player string `json:"player"`
	Room   string `json:"room"`
}

// watch seats a spectator, also in a running match.
func (s *seats) watch(ctx context.Context, q watchQuery) (api.Reservation, error) {
	return s.usher.Reserve(ctx, s.fleet, api.ReservationRequest{Players: []string{q.Player}, Room: q.Room, Team: []string{"watch"}})
}
