package server

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// hathoraFront serves Hathora's API from the environment dev. Its one machine takes processes, and never starts them.
type hathoraFront struct{ *front }

type hathoraApp struct {
	hathoraFront
	ID     string `json:"appId"`
	Secret string `json:"appSecret"`
}

func startHathora(t *testing.T, redisURL string, config hathora.Config, proxies ...string) hathoraFront {
	config.Env = "dev"
	f := hathoraFront{startFront(t, Config{RedisURL: redisURL, Hathora: config, TrustedProxies: proxies})}
	plenty := api.Usage{Free: 1000}
	body := store.JSON(agentapi.Report{Processes: []agentapi.ProcessReport{}, Machine: agentapi.Machine{
		Region: "Seattle", Runtime: api.RuntimeProcess, Host: "127.0.0.1", Fleets: []string{}, Ports: plenty, CPU: plenty, MemoryMB: plenty,
	}})
	report := func() {
		f.do("POST /v1/machines/"+agentapi.MachineID("m", "token")+"/report", body, agentapi.TokenHeader, "token").is(200)
	}
	report()
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for {
			select {
			case <-t.Context().Done():
				return
			case <-time.After(time.Second):
				report()
			}
		}
	})
	t.Cleanup(reporting.Wait)
	return f
}

func (f hathoraFront) newApp(name string) hathoraApp {
	f.t.Helper()
	app := decode[hathoraApp](f.do("POST /apps/v2/apps", `{"appName":"`+name+`","authConfiguration":{"anonymous":{},"nickname":{}}}`).is(201))
	app.hathoraFront = f
	f.do("PATCH "+app.fleet(), `{"stale_after_ms":600000,"remove_after_ms":600000}`).is(200)
	f.do("POST "+app.fleet()+"/deployments", `{"command":["game"],"rooms_per_process":1000,"env":{"TOKEN":"the-studio's-own"}}`).is(201)
	return app
}

func (a hathoraApp) fleet() string { return env + "/fleets/" + a.ID }

// on puts the app's id into a request line.
func (a hathoraApp) on(line string) string { return fmt.Sprintf(line, a.ID) }

func (a hathoraApp) login(headers ...string) answer {
	a.t.Helper()
	return a.as("", a.on("POST /auth/v1/%s/login/anonymous"), "", headers...)
}

func (a hathoraApp) player() string {
	a.t.Helper()
	return decode[struct{ Token string }](a.login().is(200)).Token
}

func (a hathoraApp) lobby(token, visibility, query string, headers ...string) answer {
	a.t.Helper()
	return a.as(token, a.on("POST /lobby/v3/%s/create")+"?"+query, `{"visibility":"`+visibility+`","region":"Seattle","roomConfig":"<map>"}`, headers...)
}

func (a hathoraApp) listed() (ids []string) {
	a.t.Helper()
	for _, lobby := range decode[[]struct{ RoomID string }](a.as("", a.on("GET /lobby/v3/%s/list/public"), "").is(200)) {
		ids = append(ids, lobby.RoomID)
	}
	return ids
}

func from(address string) []string { return []string{"X-Forwarded-For", address} }
