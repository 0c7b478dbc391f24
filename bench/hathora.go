//go:build unix

package main

import (
	"cmp"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/loadtest/simagent"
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

func measureConnectionInfo(r *rig) ([]row, error) {
	a, err := startApp(r, 0)
	if err != nil {
		return nil, err
	}
	defer a.close()
	const room = "listed-0"
	var info struct{ ExposedPort api.NamedPort }
	path := "/rooms/v2/" + a.id + "/connectioninfo/" + room
	key, keyErr := a.newKey(api.RoleMatchmaker)
	native, err := a.operator.Connection(r.ctx, a.id, room, 0)
	if err := cmp.Or(keyErr, err, a.call("GET", a.front+path, "", nil, &info)); err != nil {
		return nil, err
	}
	if native.Port == 0 || info.ExposedPort.Port != native.Port {
		return nil, fmt.Errorf("the two routes give the ports %d and %d", info.ExposedPort.Port, native.Port)
	}
	ours, theirs, err := r.compare(a.cost(path, ""), a.cost("/v1/envs/bench/fleets/"+a.id+"/rooms/"+room+"/connection", key))
	if err != nil {
		return nil, err
	}
	return []row{costRow(connectionName, "the native route", ours, theirs)}, nil
}

func measureLobbyList(r *rig) ([]row, error) {
	many, few := r.rooms/10, 10
	var costs [2]side
	for i, hidden := range []int{many, few} {
		a, err := startApp(r, hidden)
		if err != nil {
			return nil, err
		}
		defer a.close()
		var listed []struct{}
		path := "/lobby/v3/" + a.id + "/list/public"
		fleet, err := a.operator.Fleet(r.ctx, a.id)
		if err := cmp.Or(err, a.call("GET", a.front+path, "", nil, &listed)); err != nil {
			return nil, err
		}
		if len(listed) != listedLobbies || fleet.Rooms != listedLobbies+hidden {
			return nil, fmt.Errorf("%d of %d rooms are listed, and not %d of %d", len(listed), fleet.Rooms, listedLobbies, listedLobbies+hidden)
		}
		costs[i] = a.cost(path, "")
	}
	ours, theirs, err := r.compare(costs[0], costs[1])
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s, beside %s private and as many ended", lobbyListName, thousands(float64(many)))
	return []row{costRow(name, fmt.Sprint("beside ", few, " of each"), ours, theirs)}, nil
}

// startApp gives an app a Redis and a front end, and beside the listed lobbies so many private and so many ended ones.
func startApp(r *rig, hidden int) (*app, error) {
	// One player at one address makes every lobby.
	p, err := startPool(r, "--hathora-env", "bench", "--hathora-lobbies-per-minute", "0", "--hathora-lobbies-per-address", "0")
	if err != nil {
		return nil, err
	}
	a := &app{pool: p, machine: p.addMachine()}
	if err = a.create(); err == nil {
		err = cmp.Or(a.addLobbies("listed", listedLobbies), a.addLobbies("private", hidden), a.addLobbies("ended", hidden))
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return a, nil
}

func (a *app) create() error {
	var made struct{ AppID, Token string }
	if err := a.call("POST", a.front+"/apps/v2/apps", a.adminKey, []byte(`{"appName":"arena","authConfiguration":{"anonymous":{}}}`), &made); err != nil {
		return err
	}
	loginErr := a.call("POST", a.front+"/auth/v1/"+made.AppID+"/login/anonymous", "", nil, &made)
	a.id, a.playerToken = made.AppID, made.Token
	_, err := a.deploy(a.id, api.DeploymentRequest{RoomsPerProcess: new(500)})
	return cmp.Or(loginErr, err)
}

// addLobbies makes lobbies of a kind: listed, private, or ended, which are public until they are destroyed.
func (a *app) addLobbies(kind string, count int) error {
	visibility := "public"
	if kind == "private" {
		visibility = kind
	}
	body := fmt.Appendf(nil, `{"visibility":%q,"region":%q,"roomConfig":"{\"map\":\"harbor\"}"}`, visibility, hostedRegion)
	for first := 0; first < count; first += lobbiesPerBatch {
		post := func(path, key string, body []byte) error {
			if err := a.keepAlive(); err != nil {
				return err
			}
			var group errgroup.Group
			group.SetLimit(8)
			for n := first; n < min(count, first+lobbiesPerBatch); n++ {
				group.Go(func() error { return a.call("POST", fmt.Sprintf("%s%s%s-%d", a.front, path, kind, n), key, body, nil) })
			}
			return cmp.Or(group.Wait(), a.obey(a.machine))
		}
		err := post("/lobby/v3/"+a.id+"/create?roomId=", a.playerToken, body)
		if err == nil && kind == "ended" {
			err = post("/rooms/v2/"+a.id+"/destroy/", a.adminKey, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cost returns a run that loads a path, and gives the ms that 1,000 answers took.
func (a *app) cost(path, key string) side {
	return func() (float64, error) {
		if err := a.keepAlive(); err != nil {
			return 0, err
		}
		l, err := a.wrk("get.lua", a.front, path, key)
		if err == nil && l.refused > 0 {
			err = fmt.Errorf("%d of %d requests for %s were refused", l.refused, l.answered, path)
		}
		return 1e6 / l.rate(), err
	}
}
