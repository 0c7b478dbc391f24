//go:build unix

package main

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/loadtest/simagent"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	connectionName = "Hathora's connection info, 1,000 requests"
	lobbyListName  = "Hathora's public lobby list, 1,000 requests"

	listedLobbies, lobbiesPerBatch = 20, 100
)

func hathoraMeasures() []measure {
	return []measure{{connectionName, measureConnectionInfo}, {lobbyListName, measureLobbyList}}
}

// app is a pool of one simulated machine, whose fleet is a Hathora app with some public lobbies.
type app struct {
	*pool
	id, playerToken string
	machine         *simagent.Agent
}

func measureConnectionInfo(r *rig) []row {
	const room = "listed-0"
	a := startApp(r, 0)
	path, key := "/rooms/v2/"+a.id+"/connectioninfo/"+room, a.newKey(api.RoleMatchmaker)
	native := must.Get(a.operator.Connection(r.ctx, a.id, room, 0))
	var info struct{ ExposedPort api.NamedPort }
	check(a.call("GET", a.front+path, "", nil, &info))
	if native.Port == 0 || info.ExposedPort.Port != native.Port {
		failf("the two routes give the ports %d and %d", info.ExposedPort.Port, native.Port)
	}
	ours, theirs := r.compare(a.cost(path, ""), a.cost("/v1/envs/bench/fleets/"+a.id+"/rooms/"+room+"/connection", key))
	return []row{costRow(connectionName, "the native route", ours, theirs)}
}

func measureLobbyList(r *rig) []row {
	many, few := r.rooms/10, 10
	beside := func(hidden int) side {
		a := startApp(r, hidden)
		path := "/lobby/v3/" + a.id + "/list/public"
		fleet := must.Get(a.operator.Fleet(r.ctx, a.id))
		var listed []struct{}
		check(a.call("GET", a.front+path, "", nil, &listed))
		if len(listed) != listedLobbies || fleet.Rooms != listedLobbies+hidden {
			failf("%d of %d rooms are listed, and not %d of %d", len(listed), fleet.Rooms, listedLobbies, listedLobbies+hidden)
		}
		return a.cost(path, "")
	}
	ours, theirs := r.compare(beside(many), beside(few))
	name := fmt.Sprintf("%s, beside %s private and as many ended", lobbyListName, thousands(float64(many)))
	return []row{costRow(name, fmt.Sprint("beside ", few, " of each"), ours, theirs)}
}

// startApp gives an app a Redis and a front end, and beside the listed lobbies so many private and so many ended ones.
func startApp(r *rig, hidden int) *app {
	// One player at one address makes every lobby.
	p := startPool(r, "--hathora-env", "bench", "--hathora-lobbies-per-minute", "0", "--hathora-lobbies-per-address", "0")
	a := &app{pool: p, machine: p.addMachine()}
	a.create()
	a.addLobbies("listed", listedLobbies)
	a.addLobbies("private", hidden)
	a.addLobbies("ended", hidden)
	return a
}

func (a *app) create() {
	var made struct{ AppID, Token string }
	check(a.call("POST", a.front+"/apps/v2/apps", a.adminKey, []byte(`{"appName":"arena","authConfiguration":{"anonymous":{}}}`), &made))
	check(a.call("POST", a.front+"/auth/v1/"+made.AppID+"/login/anonymous", "", nil, &made))
	a.id, a.playerToken = made.AppID, made.Token
	a.deploy(a.id, api.DeploymentRequest{RoomsPerProcess: new(500)})
}

// addLobbies makes lobbies of a kind: listed, private, or ended, which are public until they are destroyed.
func (a *app) addLobbies(kind string, count int) {
	visibility := "public"
	if kind == "private" {
		visibility = kind
	}
	body := fmt.Appendf(nil, `{"visibility":%q,"region":%q,"roomConfig":"{\"map\":\"harbor\"}"}`, visibility, hostedRegion)
	for first := 0; first < count; first += lobbiesPerBatch {
		post := func(path, key string, body []byte) {
			a.keepAlive()
			var group errgroup.Group
			group.SetLimit(8)
			for n := first; n < min(count, first+lobbiesPerBatch); n++ {
				group.Go(func() error { return a.call("POST", fmt.Sprintf("%s%s%s-%d", a.front, path, kind, n), key, body, nil) })
			}
			check(group.Wait())
			a.obey(a.machine)
		}
		post("/lobby/v3/"+a.id+"/create?roomId=", a.playerToken, body)
		if kind == "ended" {
			post("/rooms/v2/"+a.id+"/destroy/", a.adminKey, nil)
		}
	}
}

// cost returns a run that loads a path, and gives the ms that 1,000 answers took.
func (a *app) cost(path, key string) side {
	return func() float64 {
		a.keepAlive()
		l := a.wrk("get.lua", a.front, path, key)
		if l.refused > 0 {
			failf("%d of %d requests for %s were refused", l.refused, l.answered, path)
		}
		return 1e6 / l.rate()
	}
}
