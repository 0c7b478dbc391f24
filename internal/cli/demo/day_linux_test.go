package demo_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func drainedBy(cause api.DrainCause, countdown bool) func(api.Room) bool {
	return func(r api.Room) bool {
		return r.Placement == api.PlacementDraining && r.Drain.Cause == cause && (r.Drain.ClosesInMS != nil) == countdown
	}
}

var states = map[string]func(api.Room) bool{
	"open":              func(r api.Room) bool { return r.Placement == api.PlacementOpen },
	"full":              func(r api.Room) bool { return r.Placement == api.PlacementFull },
	"self-closed":       func(r api.Room) bool { return r.Placement == api.PlacementSelfClosed },
	"session closing":   func(r api.Room) bool { return r.Placement == api.PlacementSessionClosing },
	"lifetime drain":    drainedBy(api.DrainLifetime, true),
	"operator's drain":  drainedBy(api.DrainOperator, false),
	"stale":             func(r api.Room) bool { return r.Heartbeat == api.HeartbeatStale },
	"held":              func(r api.Room) bool { return r.Held > 0 },
	"over":              func(r api.Room) bool { return r.Over > 0 },
	"mismatch":          func(r api.Room) bool { return r.RosterMismatch && r.Fleet == "ironclad" },
	"pooled":            func(r api.Room) bool { return r.Hosting == api.HostingPooled && r.TakesCommands && r.Players > 0 },
	"takes no commands": func(r api.Room) bool { return r.Status == api.StatusActive && !r.TakesCommands && r.Players > 0 },
	"external, described": func(r api.Room) bool {
		return r.Hosting == api.HostingExternal && r.StudioState != "" && len(r.Attributes) > 0 && r.Connect.String != ""
	},
}

// These promises mostly wait, so they share one demo and wait side by side.
func TestStudiosDay(t *testing.T) {
	t.Parallel()
	r := prepare(t).start().signIn()
	var all sync.WaitGroup
	for name, promise := range map[string]func(*testing.T, *run){
		"every state appears":          everyStateAppears,
		"hosted game logs its players": hostedGameLogsItsPlayers,
		// These matches last far longer than a test, and their server is not the silent one.
		"simulated server obeys": obeysAnOperator(api.RoomsQuery{Fleet: "harbor-town", Region: "us-east"}),
		"hosted server obeys":    obeysAnOperator(api.RoomsQuery{Fleet: "number-hunt"}),
	} {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				own := *r
				own.t = t
				promise(t, &own)
			})
		})
	}
	all.Wait()
	if said := r.said("stderr"); said != "" {
		t.Errorf("it was not quiet: %s", said)
	}
	r.stop(syscall.SIGINT)
}

func everyStateAppears(t *testing.T, r *run) {
	ctx := t.Context()
	unseen := maps.Clone(states)
	defer func() { t.Logf("unseen: %v", slices.Collect(maps.Keys(unseen))) }()
	r.await("every state", func() bool {
		page, _ := r.RoomPage(ctx, api.RoomsQuery{})
		maps.DeleteFunc(unseen, func(_ string, is func(api.Room) bool) bool { return slices.ContainsFunc(page.Rooms, is) })
		return len(unseen) == 0
	})
	r.awaitRoom("a suspended room", api.RoomsQuery{Status: api.StatusSuspended}, func(api.Room) bool { return true })
	for _, seat := range []api.Seat{api.SeatAdmitted, api.SeatConnected} {
		r.await("a seat that is "+string(seat), func() bool {
			page, _ := r.PlayerPage(ctx, api.PlayersQuery{Fleet: "ironclad", Limit: 500})
			return slices.ContainsFunc(page.Players, func(p api.Player) bool { return len(p.Seats) > 0 && p.Seats[0].Seat == seat })
		})
	}
	r.await("a match that ends with a winner", func() bool {
		page, _ := r.EventPage(ctx, "ironclad", "", 500)
		return slices.ContainsFunc(page.Events, func(e api.Event) bool { return strings.Contains(encode(e), "winner") })
	})
	for _, action := range []string{"player.remove", "room.drain", "room.suspend", "deployment.create", "key.create"} {
		r.await(action+" in the audit log", func() bool {
			page, _ := r.AuditPage(ctx, api.AuditQuery{})
			return slices.ContainsFunc(page.Entries, func(e api.AuditEntry) bool {
				// The test removes players too.
				return e.Action == action && (e.Actor == "maya-on-call" || action != "player.remove")
			})
		})
	}
	if versions, err := r.Deployments(ctx, "number-hunt"); len(versions) != 2 {
		t.Errorf("the deployments are %v, %v", versions, err)
	}
	if envs, err := r.Envs(ctx); len(envs) != 2 || envs[0].Rooms < 40 || envs[0].Rooms > 60 || envs[1].Rooms == 0 {
		t.Errorf("the environments are %v, %v", envs, err)
	}
	r.await("a region to ping", func() bool {
		regions, _ := r.Regions(ctx)
		return len(regions) == 1
	})
	if fleets, _ := r.Fleets(ctx); slices.ContainsFunc(fleets, func(f api.Fleet) bool { return f.Name == "arena" }) {
		t.Error("the README's fleet is taken")
	}
}

func obeysAnOperator(q api.RoomsQuery) func(*testing.T, *run) {
	return func(t *testing.T, r *run) {
		ctx := t.Context()
		var room api.Room
		var player string
		r.await("a connected player in "+q.Fleet, func() bool {
			room = r.awaitRoom("a room", q, func(room api.Room) bool { return room.Players > 0 })
			i := slices.IndexFunc(room.Roster, func(e api.RosterEntry) bool { return e.Seat == api.SeatConnected })
			if i >= 0 {
				player = room.Roster[i].Player
			}
			return i >= 0 && r.RemovePlayer(ctx, room.Fleet, room.Name, player) == nil
		})
		// The mismatch lasts for as long as the server lists the player.
		r.await("the kick in "+room.ID, func() bool {
			now, err := r.Room(ctx, room.Fleet, room.Name)
			return err == nil && !now.RosterMismatch
		})
		if err := r.DeleteRoom(ctx, room.Fleet, room.Name); err != nil && !errors.Is(err, api.ErrRoomNotFound) && !errors.Is(err, api.ErrRoomDestroyed) {
			t.Fatal(err)
		}
		r.await("the end of "+room.ID, func() bool {
			now, err := r.Room(ctx, room.Fleet, room.Name)
			return errors.Is(err, api.ErrRoomNotFound) || now.Status == api.StatusDestroyed
		})
		r.awaitRoom("a room in place of "+room.ID, q, func(next api.Room) bool { return next.CreatedAt.After(room.CreatedAt.Add(time.Second)) })
	}
}

func hostedGameLogsItsPlayers(t *testing.T, r *run) {
	room := r.awaitRoom("a hosted player", api.RoomsQuery{Fleet: "number-hunt"}, states["pooled"])
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	log, err := r.Logs(ctx, room.Fleet, room.Instance, api.LogsQuery{Tail: new(0), Follow: true})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "joined room") {
			return
		}
	}
	t.Error("no new line told of a player")
}

func TestWhereItCannotHostItSaysSoAndRunsTheRest(t *testing.T) {
	t.Parallel()
	r := prepare(t)
	r.cmd.Env = append(r.cmd.Env, "TMPDIR="+r.temp+"/missing")
	r.start().signIn()
	r.await("the explanation", func() bool {
		return strings.Contains(r.said("stderr"), "cannot host") && strings.Contains(r.said("stderr"), "/missing")
	})
	r.awaitRoom("a reservation", api.RoomsQuery{}, states["held"])
	r.stop(syscall.SIGINT)
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
