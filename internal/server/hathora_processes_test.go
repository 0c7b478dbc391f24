package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	processesV2 = "/processes/v2/arena"
	processesV3 = "/processes/v3/apps/arena/processes"
)

// processApp is the app arena, with a version and a machine in eu whose agent is the test.
type processApp struct{ *front }

type hathoraProcess struct{ ProcessID string }

func startProcessApp(t *testing.T, redisURL string) processApp {
	f := processApp{startFront(t, Config{RedisURL: redisURL, Hathora: hathora.Config{Env: "dev", Regions: []string{"eu"}}})}
	f.do("POST /apps/v2/apps", `{"appId":"arena","appName":"arena","authConfiguration":{}}`).is(201)
	f.do("POST "+processesV3+"/regions/eu", "").is(422, "no current deployment")
	f.do("POST "+fleet+"/deployments", `{"command":["game"],"transport":"wss","rooms_per_process":3,"extra_ports":[{"name":"query","transport":"udp"}]}`).is(201)
	f.report()
	return f
}

// report takes an id and the rest of its report for each process.
func (f processApp) report(pairs ...string) {
	f.t.Helper()
	var processes []string
	for pair := range slices.Chunk(pairs, 2) {
		processes = append(processes, `{"env":"dev","fleet":"arena","id":"`+pair[0]+`",`+pair[1]+`}`)
	}
	f.do(fillIn("POST /v1/machines/{id}/report", ""), machineReport(strings.Join(processes, ",")), agentapi.TokenHeader, machineToken).is(200)
}

// create gives each process a millisecond of its own.
func (f processApp) create() string {
	f.t.Helper()
	made, at := f.do("POST "+processesV3+"/regions/eu", "").is(201), time.Now().UnixMilli()
	testenv.Eventually(f.t, "the next millisecond", func() bool { return time.Now().UnixMilli() > at })
	return decode[hathoraProcess](made).ProcessID
}

const grantedPorts = `"port":7001,"extra_ports":[{"name":"query","port":7002,"transport":"udp"}]`

func TestHathoraProcessHasItsShapeFromStartToStop(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startProcessApp(t, url)
		made := f.do("POST "+processesV2+"/create/eu", "").is(201, `"deploymentId":1`, `"status":"starting"`, `"roomsPerProcess":3`, `"roomsAllocated":0`)
		id := decode[hathoraProcess](made).ProcessID
		get := "GET " + processesV3 + "/" + id

		f.do(get, "").is(200, `"exposedPort":null`, `"additionalExposedPorts":[]`)
		f.report(id, `"status":"starting",`+grantedPorts)
		const granted = `"exposedPort":{"name":"default","host":"192.0.2.1","port":7001,`
		f.do("GET /processes/v1/arena/info/"+id, "").is(200, granted, `"deploymentId":1`, `"roomSlotsAvailable":3`, `"startingAt":"`)
		f.do(get, "").is(200, `"deploymentId":"dep-1"`, `"status":"starting"`, granted, `"scheduledAt":"`,
			`"bootedAt":null`, `"startedAt":null`, `"stoppingAt":null`, `"terminatedAt":null`)

		f.report(id, `"status":"running",`+grantedPorts)
		f.do("POST "+fleet+"/rooms", `{"region":"eu"}`).is(201)
		for _, line := range []string{get, "GET " + processesV2 + "/info/" + id} {
			f.do(line, "").is(200, `"appId":"arena"`, `"status":"running"`, `"roomsAllocated":1`, `"startedAt":"`,
				`"exposedPort":{"name":"default","host":"192.0.2.1","port":7001,"transportType":"tls"}`,
				`"additionalExposedPorts":[{"name":"query","host":"192.0.2.1","port":7002,"transportType":"udp"}]`)
		}

		f.do("POST "+processesV3+"/"+id+"/stop", "").is(204)
		if a := f.do(get, "").is(200, `"status":"stopping"`, `"stoppingAt":"`); a.has("summaryExitReason") {
			t.Errorf("it has not exited yet: %s", a.body)
		}
		f.report(id, `"status":"stopped","exit_code":143`)
		f.do("POST "+processesV2+"/stop/"+id, "").is(204)
		f.do(get, "").is(200, `"status":"stopped"`, `"terminatedAt":"`, `"summaryExitReason":"operator`)
		f.do("GET "+env+"/audit", "").is(200, "process.start", "process.stop")
	})
}

func TestHathoraListsTheTenNewestProcessesThatMatchAndCountsAll(t *testing.T) {
	f := startProcessApp(t, "")
	f.do("GET "+processesV3+"/latest", "").is(200, `[]`)
	var newest []string
	for range 12 {
		newest = slices.Insert(newest, 0, f.create())
	}
	f.do("POST "+processesV3+"/"+newest[11]+"/stop", "").is(204)
	f.report(newest[1], `"status":"stopped","exit_code":2`, newest[11], `"status":"stopped","exit_code":143`, newest[10], `"status":"running",`+grantedPorts)
	third := decode[api.Process](f.do("GET "+fleet+"/processes/"+newest[9], "")).CreatedAt.UnixMilli()

	for query, want := range map[string][]string{
		"":                                  newest,
		"region=us&region=eu":               newest,
		"region=us":                         nil,
		"status=draining":                   nil,
		"status=failed":                     {newest[1]},
		"status=running&status=stopped":     newest[10:],
		fmt.Sprint("before=", third):        newest[10:],
		fmt.Sprint("before=", third, "e-3"): newest[10:],
	} {
		for _, list := range []string{processesV3 + "/latest?", processesV2 + "/list/latest?"} {
			var got []string
			for _, p := range decode[[]hathoraProcess](f.do("GET "+list+query, "").is(200)) {
				got = append(got, p.ProcessID)
			}
			if !slices.Equal(got, want[:min(len(want), 10)]) {
				t.Errorf("%s%s: got %v, want the first ten of %v", list, query, got, want)
			}
		}
		for _, prefix := range []string{processesV3, processesV2} {
			f.do("GET "+prefix+"/count?"+query, "").is(200, fmt.Sprintf(`{"count":%d}`, len(want)))
		}
	}
}

func TestHathoraListsProcessesByWhenTheyWereMadeNotStopped(t *testing.T) {
	f := startProcessApp(t, "")
	var ids []string
	for range 25 {
		ids = slices.Insert(ids, 0, f.create())
	}
	for _, id := range ids {
		f.report(id, `"status":"stopped","exit_code":0`)
	}
	f.do("GET "+processesV3+"/count?status=stopped&status=failed", "").is(200, `{"count":25}`)
	if got := decode[[]hathoraProcess](f.do("GET "+processesV3+"/latest", "")); len(got) != 10 || got[0].ProcessID != ids[0] || got[9].ProcessID != ids[9] {
		t.Errorf("got %v, want the first ten of %v", got, ids)
	}
}

func TestHathoraMetricsAreWhatTheAgentSampled(t *testing.T) {
	f := startProcessApp(t, "")
	id := f.create()
	metrics := "GET " + processesV3 + "/process/" + id + "/metrics"
	f.do(metrics, "").is(200, `"cpu":[]`)
	f.report(id, `"status":"running","cpu":0.25,"memory_mb":2,"connections":3,`+grantedPorts)
	at := decode[api.ProcessUsage](f.do("GET "+fleet+"/processes/"+id+"/usage", "")).Samples[0].At.Unix()
	series := func(name, value string) string {
		return fmt.Sprintf(`"%s":[{"timestamp":%d,"value":%s}]`, name, at, value)
	}

	f.do(metrics, "").is(200, series("cpu", "0.25"), series("memory", "2097152"), series("activeConnections", "3"), `"rateEgress":[]`)
	f.do(metrics+"?metrics=cpu&metrics=totalEgress&step=60", "").is(200, `{`+series("cpu", "0.25")+`,"totalEgress":[]}`)
	for _, query := range []string{fmt.Sprint("end=", at-1), fmt.Sprint("end=", at+3602), fmt.Sprint("start=", at+1, "&end=", at+9)} {
		f.do(metrics+"?"+query, "").is(200, `"cpu":[]`)
	}
}

func TestHathoraProcessRoutesRefuseBadInputAndWeakKeys(t *testing.T) {
	f := startProcessApp(t, "")
	id := f.create()
	metrics := "/process/" + id + "/metrics?"
	for path, field := range map[string]string{
		"/latest?status=live": "status", "/count?before=NaN": "before", "/latest?before=-1": "before",
		metrics + "metrics=disk": "metrics", metrics + "step=0": "step", metrics + "end=now": "end", metrics + "start=9&end=8": "start",
	} {
		f.do("GET "+processesV3+path, "").is(422, `{"message":"`+field)
	}
	f.do("POST "+processesV3+"/regions/a%20b", "").is(422, "region")
	f.do("POST "+processesV3+"/regions/mars", "").is(422, "mars")

	viewer := f.newKey(api.KeyRequest{Name: "k", Role: api.RoleViewer}).Key
	matchmaker := f.newKey(api.KeyRequest{Name: "k", Role: api.RoleMatchmaker}).Key
	for _, line := range []string{
		"GET " + processesV3 + "/ID", "GET " + processesV3 + "/latest", "GET " + processesV3 + "/count", "GET " + processesV3 + "/process/ID/metrics",
		"GET " + processesV2 + "/info/ID", "GET " + processesV2 + "/list/latest", "GET " + processesV2 + "/count",
		"POST " + processesV3 + "/regions/eu", "POST " + processesV3 + "/ID/stop", "POST " + processesV2 + "/create/eu", "POST " + processesV2 + "/stop/ID",
	} {
		if strings.Contains(line, "ID") {
			f.do(strings.Replace(line, "ID", "none", 1), "").is(404, "message")
		}
		line = strings.Replace(line, "ID", id, 1)
		f.do(strings.Replace(line, "arena", "other", 1), "").is(404, "message")
		f.as("", line, "").is(401)
		if strings.HasPrefix(line, "GET") {
			f.as(viewer, line, "").is(200)
		} else {
			f.as(matchmaker, line, "").is(401)
		}
	}
}
