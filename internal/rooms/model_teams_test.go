package rooms

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// teamRoom is the contract of a room with teams, whose server lists those whom it has admitted.
type teamRoom struct {
	api.Report
	seats map[string]teamSeat
}

type teamSeat struct {
	api.Seat
	team, ticket, data string
	until              int64
}

func (r *teamRoom) free(team string) int {
	free := r.Teams[team].Capacity
	for _, seat := range r.seats {
		if seat.team == team {
			free--
		}
	}
	return free
}

// team returns the one that a party of newcomers gets, or "".
func (r *teamRoom) team(request api.ReservationRequest) string {
	wanted := request.Team
	if wanted == nil {
		wanted = slices.SortedStableFunc(slices.Values([]string{"blue", "red"}), func(a, b string) int { return r.free(b) - r.free(a) })
	}
	for _, team := range wanted {
		if r.free(team) >= len(request.Players) && (r.Phase == "" || team == "watch" || request.AllowClosed) {
			return team
		}
	}
	return ""
}

// rank returns where a room stands for a search, lowest first; or false if it does not match.
func (r *teamRoom) rank(request api.ReservationRequest) (rank float64, matches bool) {
	for key, c := range request.Where {
		value, has := r.Attributes[key]
		n, err := strconv.ParseFloat(value, 64)
		if c.GTE != nil && (err != nil || n < *c.GTE) || c.LTE != nil && (err != nil || n > *c.LTE) ||
			c.In != nil && !slices.Contains(c.In, value) || has && slices.Contains(c.Not, value) {
			return 0, false
		} else if c.GTE != nil && c.LTE != nil {
			rank = 1000 * math.Abs(n-(*c.GTE+*c.LTE)/2)
		}
	}
	var frees []int
	for _, team := range request.Team {
		if r.team(api.ReservationRequest{Players: request.Players, Team: []string{team}}) != "" {
			frees = append(frees, r.free(team))
		}
	}
	if request.Team == nil && r.team(request) != "" {
		frees = []int{r.free(r.team(request))}
	}
	if frees == nil || request.Attributes != nil && r.Attributes["map"] != request.Attributes["map"] {
		return 0, false
	} else if request.Strategy == api.StrategySpread {
		return rank - float64(slices.Max(frees)), true
	}
	return rank + float64(slices.Min(frees)), true
}

type teamMachine struct {
	w       *world
	rooms   map[string]*teamRoom
	players int
}

var teamRoomNames = people("m", 6)

func (s *teamMachine) beat(t *rapid.T) {
	name := pick(t, "name", teamRoomNames...)
	r := s.rooms[name]
	if r == nil {
		size := pick(t, "size", 2, 3, 18, 20)
		r = &teamRoom{seats: map[string]teamSeat{}, Report: api.Report{Name: name}}
		r.Teams = map[string]api.Team{"red": {Capacity: size}, "blue": {Capacity: size}, "watch": {Capacity: 2, Spectators: true}}
		s.rooms[name] = r
	}
	if r.Attributes == nil || pick(t, "relabel", true, false, false) {
		r.Attributes = map[string]string{"map": pick(t, "map", "a", "b", "A"), "mmr": pick(t, "mmr", "-20", "-2.5", "0", "10", "10", "30", "1e2", "gold")}
		r.Phase = pick[api.Phase](t, "phase", "", "", "", "self_closed")
	}
	report := r.Report
	report.Teams, report.Players = maps.Clone(r.Teams), []string{}
	for _, player := range slices.Sorted(maps.Keys(r.seats)) {
		seat := r.seats[player]
		if seat.Seat == api.SeatHeld {
			continue
		}
		switch team := report.Teams[seat.team]; pick(t, "how", "plain", "plain", "on team", "on team", "left") {
		case "left":
			if seat.Seat == api.SeatConnected {
				delete(r.seats, player)
			}
			continue
		case "on team":
			team.Players = append(team.Players, player)
			report.Teams[seat.team] = team
		default:
			report.Players = append(report.Players, player)
		}
		seat.Seat, seat.until = api.SeatConnected, never
		r.seats[player] = seat
	}
	s.w.beat(report)
}

func (s *teamMachine) reserve(t *rapid.T) {
	s.players++
	request := api.ReservationRequest{
		Players: people(fmt.Sprint("p", s.players, "-"), pick(t, "party", 1, 1, 2, 3, 17)), Strategy: pick[api.Strategy](t, "strategy", "", "spread"),
		Team:       pick(t, "team", nil, nil, []string{"red"}, []string{"watch"}, []string{"red", "blue"}),
		Attributes: pick(t, "attributes", nil, nil, map[string]string{"map": "a"}),
		Where: pick(t, "where", nil, nil,
			map[string]api.Condition{"mmr": {GTE: new(-20.0), LTE: new(60.0)}}, map[string]api.Condition{"mmr": {GTE: new(-30.0), LTE: new(5.0)}},
			map[string]api.Condition{"mmr": {GTE: new(0.0)}}, map[string]api.Condition{"mmr": {LTE: new(10.0)}, "map": {Not: []string{"a"}}},
			map[string]api.Condition{"mmr": {GTE: new(0.0), LTE: new(100.0)}, "map": {In: []string{"a", "b"}}}),
	}
	data := pick(t, "data", "", fmt.Sprint(s.players))
	if data != "" {
		request.Data = map[string]json.RawMessage{request.Players[0]: []byte(data)}
	}
	var choices []string
	best := math.Inf(1)
	for name, r := range s.rooms {
		if rank, matches := r.rank(request); matches && rank < best {
			choices, best = []string{name}, rank
		} else if matches && rank == best {
			choices = append(choices, name)
		}
	}
	if r := s.rooms[pick(t, "room", "", "", "", "m0")]; r != nil {
		request.Room, request.AllowClosed, choices = r.Name, pick(t, "allow_closed", true, false), nil
		if r.team(request) != "" {
			choices = []string{r.Name}
		}
	}
	got, err := s.w.Reserve(ctx, arena, request)
	if choices == nil && (errors.Is(err, api.ErrNoRoom) || errors.Is(err, api.ErrRoomFull) || errors.Is(err, api.ErrRoomClosed)) {
		return
	} else if s.w.must(err); !slices.Contains(choices, got.Room.Name) {
		t.Fatalf("got room %s, and not one of %v", got.Room.Name, choices)
	}
	r := s.rooms[got.Room.Name]
	s.w.equal("team", got.Team, r.team(request))
	for _, ticket := range got.Tickets {
		r.seats[ticket.Player], data = teamSeat{api.SeatHeld, got.Team, ticket.Ticket, data, s.w.now.Load() + modelHold}, ""
	}
}

// act admits, frees or kicks someone.
func (s *teamMachine) act(t *rapid.T) {
	r := s.rooms[pick(t, "name", teamRoomNames...)]
	if r == nil || len(r.seats) == 0 {
		return
	}
	player := pick(t, "player", slices.Sorted(maps.Keys(r.seats))...)
	switch seat := r.seats[player]; {
	case seat.Seat == api.SeatHeld && pick(t, "admit", true, true, false):
		got, err := s.w.Admit(ctx, arena, r.Name, seat.ticket)
		s.w.must(err)
		s.w.equal("admission", got.Team+" "+string(got.Data), seat.team+" "+seat.data)
		seat.Seat, seat.until = api.SeatAdmitted, s.w.now.Load()+modelAdmit
		r.seats[player] = seat
	default:
		s.w.must(pick(t, "way", s.w.FreeSeat, s.w.KickPlayer)(ctx, arena, r.Name, player))
		if seat.Seat != api.SeatConnected {
			delete(r.seats, player)
		}
	}
}

func (s *teamMachine) check(t *rapid.T) {
	for name, r := range s.rooms {
		maps.DeleteFunc(r.seats, func(_ string, seat teamSeat) bool { return seat.until <= s.w.now.Load() })
		room := s.w.room(name)
		for team, got := range room.Teams {
			if got.Free != r.free(team) || got.Players+got.Held+got.Free != got.Capacity {
				t.Fatalf("team %s of %s is %+v, and should have %d free", team, name, got, r.free(team))
			}
		}
		s.w.equal("teams and free seats", []int{len(room.Teams), room.Free}, []int{3, r.free("red") + r.free("blue")})
		for _, entry := range room.Roster {
			s.w.equal("the team of "+entry.Player, entry.Team, r.seats[entry.Player].team)
		}
	}
	s.w.checkIndexes()
}

func TestTeamsAndQueriesAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		w, runs := newWorld(t, url), 0
		if url != "" {
			w.loseReplies()
		}
		rapid.Check(t, func(t *rapid.T) {
			if runs++; runs > 60 || url == "" && runs > 4 {
				return
			}
			w.t = t
			w.wipe()
			w.set(api.FleetUpdate{HoldMS: new(int64(modelHold)), AdmitMS: new(int64(modelAdmit)), StaleAfterMS: ms(time.Hour), RemoveAfterMS: ms(time.Hour)})
			s := &teamMachine{w: w, rooms: map[string]*teamRoom{}}
			wait := func(*rapid.T) { w.advance(3 * time.Second) }
			steps := []func(*rapid.T){s.beat, s.beat, s.beat, s.reserve, s.reserve, s.reserve, s.reserve, s.act, s.act, s.act, wait}
			t.Repeat(map[string]func(*rapid.T){"": s.check, "step": func(t *rapid.T) { pick(t, "step", steps...)(t) }})
			for name := range s.rooms {
				w.beat(api.Report{Name: name, Phase: api.PhaseEnded})
			}
			w.equal("what is left of the rooms", w.store.Client().Exists(ctx, key("query_rooms"), key("seat_data"), key("commands")).Val(), int64(0))
		})
	})
}
