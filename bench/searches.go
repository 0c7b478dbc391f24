//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func searchMeasures() []measure {
	return []measure{{"Reservations with a team", measureTeams}, {"Reservations with a range", measureRanges}, {"Kicks", measureKicks}}
}

// search is the fields of a reservation. One that matches nothing has no least rate.
type search struct {
	name, fields string
	least        float64
}

// fillWith beats every room of a fleet once, as change leaves its report.
func (r *rig) fillWith(f fleet, change func(room int, report *api.Report)) {
	var group errgroup.Group
	group.SetLimit(16)
	for server := range f.servers() {
		group.Go(func() error {
			beat := api.Beat{Instance: f.farm().Instance(server)}
			for room := server * f.size; room < (server+1)*f.size; room++ {
				beat.Rooms = append(beat.Rooms, f.report(room, 0))
				change(room, &beat.Rooms[len(beat.Rooms)-1])
			}
			return catch(func() { r.admin("POST", f.path()+"/heartbeat", beat, nil) })
		})
	}
	check(group.Wait())
}

// compareSearches sets each search beside a plain one in a fleet that uses no feature, and beside itself in a tenth of the
// rooms. Holds are short, so that no fleet fills.
func (r *rig) compareSearches(change func(room int, report *api.Report), searches ...search) (rows []row) {
	large, small := r.largeAndSmall()
	plain, key, settings := large, r.reset(api.RoleMatchmaker), neverStale(100*time.Millisecond)
	plain.name = "plain"
	r.prepare(plain, settings, r.adminKey)
	for _, f := range []fleet{large, small} {
		r.admin("PATCH", f.path(), settings, nil)
		r.fillWith(f, change)
	}
	for _, s := range searches {
		in := func(f fleet, fields string) side {
			// The first search of its kind builds its index, and may find nothing.
			_ = r.call("POST", r.front+f.path()+"/reservations", key, []byte(`{"players":["first"]`+strings.NewReplacer("LOW", "0", "HIGH", "1").Replace(fields)+"}"), nil)
			return func() float64 {
				l := r.reserve(r.front, f, key, fields, false)
				if s.least > 0 {
					return l.seatRate()
				} else if l.refused != l.answered {
					failf("%s found a room", s.name)
				}
				return l.rate()
			}
		}
		if s.least > 0 {
			ours, theirs := r.compare(in(large, s.fields), in(plain, ""))
			rows = append(rows, rateRow("Reservations with "+s.name, "plain", ours, theirs, s.least))
		}
		ours, theirs := r.compare(in(large, s.fields), in(small, s.fields))
		rows = append(rows, growthRow("Cost of a reservation with "+s.name, atRooms(small.rooms), ours, theirs, 1.5))
	}
	return rows
}

// measureTeams has a full blue team in every room, and red's seats free.
func measureTeams(r *rig) []row {
	return r.compareSearches(func(_ int, report *api.Report) {
		report.Teams = map[string]api.Team{"red": {Capacity: 4}, "blue": {Capacity: 4, Players: report.Players}}
	}, search{"a team", `,"team":"red"`, 0.6}, search{"a team that is full everywhere", `,"team":"blue"`, 0})
}

// measureRanges has ranked rooms of 1,000 ratings, and casual ones of 1,000 others.
func measureRanges(r *rig) []row {
	const ranked = `,"attributes":{"mode":"ranked"},"where":{"mmr":`
	return r.compareSearches(func(room int, report *api.Report) {
		report.Attributes = map[string]string{"mode": []string{"ranked", "casual"}[room%2], "mmr": strconv.Itoa(1000 + room%2*1000 + room/2*37%1000)}
	},
		search{"a range and an attribute", ranked + `{"gte":1100,"lte":1900}}`, 0.6},
		search{"an attribute and a range of its own for each party", ranked + `{"gte":LOW,"lte":HIGH}}`, 0.6},
		search{"a range and an attribute that no room has together", ranked + `{"gte":2100,"lte":2900}}`, 0})
}

// measureKicks has servers of one room each wait for commands, and kicks a player of one after another.
func measureKicks(r *rig) []row {
	const most, kicks = 50, 200
	f := fleet{rooms: r.share(20), size: 1, capacity: 8}
	key := r.reset(api.RoleServer)
	r.prepare(f, neverStale(defaultHold), key)
	ctx, cancel := context.WithCancel(r.ctx)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer cancel()
	client, kicked := r.clientWith(key), make(chan time.Time, f.rooms)
	for server := range f.rooms {
		waiting.Go(func() {
			for range client.FollowCommands(ctx, "arena", f.farm().Instance(server)) {
				kicked <- time.Now()
			}
		})
		time.Sleep(200 * time.Microsecond)
	}
	r.poll(100*time.Millisecond, patience, "the servers did not all wait", func() bool { return r.callsOf("zrangebylex") >= float64(f.rooms) })
	r.sleep(time.Second)
	before := r.callsOf("evalsha")
	r.sleep(r.hold / 4)
	idle := (r.callsOf("evalsha") - before) / (r.hold / 4).Seconds()

	var p99s []float64
	for run := range min(r.runs, 4) {
		var delays []float64
		for room := range min(kicks, f.rooms) {
			began := time.Now()
			check(r.operator.KickPlayer(ctx, "arena", farm.Name(room, 0), f.report(room, 0).Players[run]))
			select {
			case at := <-kicked:
				delays = append(delays, at.Sub(began).Seconds()*1000)
			case <-time.After(5 * time.Second):
				failf("a kick did not arrive; so many servers need a limit of 20,000 open files")
			}
		}
		slices.Sort(delays)
		p99s = append(p99s, delays[len(delays)*99/100])
	}
	servers := thousands(float64(f.rooms)) + " servers"
	return []row{
		delayRow("p99 from a kick to its server, while "+servers+" wait", "", p99s, nil, most),
		{measure: "Script calls while " + servers + " wait, the reaper's included", result: tenths(idle) + "/s"},
	}
}

// callsOf returns how often Redis has run a command.
func (r *rig) callsOf(command string) (calls float64) {
	stats := must.Get(r.client.InfoMap(r.ctx, "commandstats").Result())
	_, _ = fmt.Sscanf(stats["Commandstats"]["cmdstat_"+command], "calls=%f", &calls) // one that never ran has no line
	return calls
}
