package server

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// scrape returns each series' value. It writes a series as name{a=x,b=y}, without the labels of dev/arena.
func (f *front) scrape(key string) map[string]float64 {
	f.t.Helper()
	short, values := strings.NewReplacer(`{env="dev",fleet="arena"}`, "", `env="dev",fleet="arena",`, "", `"`, ""), map[string]float64{}
	for line := range strings.Lines(string(f.as(key, "GET /metrics", "").is(200).body)) {
		if at := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			if err != nil {
				f.t.Fatal(err)
			}
			values[short.Replace(line[:at])] = value
		}
	}
	return values
}

// shows waits for a scrape that has these values, and returns it.
func (f *front) shows(want map[string]float64) (got map[string]float64) {
	f.t.Helper()
	var differs string
	defer func() {
		if differs != "" {
			f.t.Log(differs)
		}
	}()
	testenv.Eventually(f.t, "the figures", func() bool {
		got, differs = f.scrape(adminKey), ""
		for name, value := range want {
			if has, ok := got[name]; !ok || has != value {
				differs += fmt.Sprintf("\n%s is %v (shown: %v), want %v", name, has, ok, value)
			}
		}
		return differs == ""
	})
	return got
}

func (f *front) reportBox(processes ...string) {
	f.t.Helper()
	report := strings.Replace(machineReport(strings.Join(processes, ",")), `"ports"`, `"cpu":{"free":2.5,"used":1},"memory_mb":{"free":1024},"ports"`, 1)
	f.do(fillIn("POST /v1/machines/{id}/report", ""), report, agentapi.TokenHeader, machineToken).is(200)
}

func processIs(id, fields string) string {
	return `{"env":"dev","fleet":"arena","id":"` + id + `",` + fields + `}`
}

const longWindows = `{"stale_after_ms":600000,"remove_after_ms":900000,"hold_ms":300000}`

func TestMetricsCountBeatsSeatsAndRequests(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		f.do("PATCH "+fleet, longWindows).is(200)
		for range 3 {
			f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"a","capacity":3,"players":["p1"]},{"name":"b","capacity":0}]}`).is(200, `"errors":[]`)
		}
		f.do("POST "+fleet+"/reservations", `{"players":["p2","p3"],"room":"a"}`).is(201)
		f.do("POST "+fleet+"/reservations", `{"players":["p4"],"room":"a"}`).is(409, "room_full")
		f.do("GET /v1/nothing", "").is(404)
		f.do("GET /metrics/v1/app/process/p", "").is(404, "Hathora")
		const reserve = "usher_http_requests_total{route=POST /v1/envs/{env}/fleets/{fleet}/reservations,status="
		f.shows(map[string]float64{
			"usher_beats_total": 3, "usher_room_beats_total": 6, "usher_digest_hits_total": 4,
			"usher_batches_total{queue=beats}": 4, "usher_batched_jobs_total{queue=reservations}": 2,
			"usher_script_duration_seconds_count{script=beat}": 5,
			"usher_reservations_total{outcome=ok}":             1, "usher_reservations_total{outcome=room_full}": 1,
			reserve + "2xx}": 1, reserve + "4xx}": 1, reserve + "5xx}": 0,
			"usher_http_requests_total{route=(other),status=4xx}": 1, "usher_http_requests_total{route=(hathora),status=4xx}": 1,
			"usher_rooms{state=fresh}": 2, "usher_rooms{state=stale}": 0, "usher_players": 1, "usher_held_seats": 2,
			"usher_store_up": 1, "usher_unread_fleets": 0, "usher_reaper_lag_seconds": 0, "usher_open_connections": 1,
		})
	})
}

func TestMishapsCountOnceForAllFrontEnds(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		other := f
		if url != "" {
			other = startFront(t, Config{RedisURL: url})
		}
		f.do("PATCH "+fleet, longWindows).is(200)
		f.do("POST "+fleet+"/deployments", `{"command":["game"],"activate":"now","cpu":1,"warm":{"us":2}}`).is(201)
		f.reportBox()
		id := decode[api.Process](f.do("POST "+fleet+"/processes", `{"region":"eu"}`).is(201)).ID
		time.Sleep(5 * time.Millisecond) // a start that takes no time is taken for a process that was registered again
		for _, state := range []string{`"status":"running","port":7000`, `"status":"stopped","exit_code":1`} {
			f.reportBox(processIs(id, state))
			other.reportBox(processIs(id, state))
		}
		for i := range 30 {
			other.do("POST "+fleet+"/rooms", fmt.Sprintf(`{"region":"made-up-%d"}`, i)).is(503, "no_capacity")
		}
		f.do("POST "+fleet+"/rooms", `{"region":"us"}`).is(503, "no_capacity")
		// The only machine refuses this room, so a reaper finds that there is no other.
		id = decode[api.Room](f.do("POST "+fleet+"/rooms", `{"region":"eu"}`).is(201)).Instance
		f.reportBox(processIs(id, `"status":"stopped","failure":"refused"`))

		for _, each := range []*front{f, other} {
			each.reportBox()
			got := each.shows(map[string]float64{
				"usher_process_crashes_total{reason=crashed,region=eu}": 1, "usher_process_crashes_total{reason=start_failed,region=eu}": 0,
				"usher_no_capacity_total{region=eu}": 1, "usher_no_capacity_total{region=us}": 1, "usher_no_capacity_total{region=(other)}": 30,
				"usher_process_start_duration_seconds_count": 1, "usher_process_start_duration_seconds_bucket{le=300}": 1,
				"usher_missing_warm_processes{region=us}": 2, "usher_machines{region=eu,state=ready}": 1, "usher_processes": 0,
				"usher_free_ports{region=eu}": 100, "usher_free_cpu_cores{region=eu}": 2.5, "usher_free_memory_bytes{region=eu}": 1 << 30,
			})
			for name := range got {
				if strings.Contains(name, "made-up") {
					t.Errorf("a caller has made the series %s", name)
				}
			}
		}
		// A region that has a machine gets its label even where no process of the fleet has fitted.
		f.do("POST "+env+"/fleets/big/deployments", `{"command":["game"],"activate":"now","cpu":64}`).is(201)
		f.do("POST "+env+"/fleets/big/rooms", `{"region":"eu"}`).is(503, "no_capacity")
		f.shows(map[string]float64{"usher_no_capacity_total{env=dev,fleet=big,region=eu}": 1})
	})
}

func TestWebhookLagLastsUntilTheEventIsTaken(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		var status atomic.Int64
		status.Store(500)
		f := startFront(t, Config{RedisURL: url, WebhookAllowPrivate: true})
		receiver := newHookReceiver(t, func(*http.Request) int { return int(status.Load()) })
		f.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200)
		began := time.Now()
		f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
		testenv.Eventually(t, "a lag", func() bool {
			lag := f.scrape(adminKey)["usher_webhook_lag_seconds"]
			return lag > 0 && lag <= time.Since(began).Seconds()+0.01
		})
		status.Store(200)
		f.shows(map[string]float64{"usher_webhook_lag_seconds": 0})
	})
}

func TestConfinedKeyScrapesOnlyWhatItReaches(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	for _, path := range []string{fleet, env + "/fleets/kart", "/v1/envs/prod/fleets/arena"} {
		f.do("POST "+path+"/heartbeat", oneRoom).is(200)
	}
	agent := f.newKey(api.KeyRequest{Name: "agent", Role: api.RoleAgent, Env: "prod"}).Key
	f.as(agent, fillIn("POST /v1/machines/{id}/report", ""), machineReport(""), agentapi.TokenHeader, machineToken).is(200)
	f.do("GET /metrics", "").is(200, `env="prod"`, `fleet="kart"`, `region="eu"`)
	got := f.scrape(f.newKey(api.KeyRequest{Name: "k", Role: api.RoleViewer, Env: "dev", Fleet: "arena"}).Key)
	own := regexp.MustCompile(`^usher_(store_up|store_full|unread_fleets|players|held_seats|reaper_lag_seconds|rooms\{state=\w+\})$`)
	for name := range got {
		if !own.MatchString(name) {
			t.Errorf("the key sees %s", name)
		}
	}
	if got["usher_players"] != 1 {
		t.Errorf("the key does not see its own fleet: %v", got)
	}
}

func TestScrapeHasTheOwnFiguresWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	f := startFront(t, Config{RedisURL: redis.URL()})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	f.shows(map[string]float64{"usher_store_up": 1, "usher_players": 1})
	redis.Kill()
	got := f.shows(map[string]float64{"usher_store_up": 0, "usher_beats_total": 1})
	if _, shown := got["usher_players"]; shown || got["go_goroutines"] == 0 {
		t.Errorf("the scrape has old figures of the store, or lacks Go's: %v", got)
	}
}

var (
	metricName = regexp.MustCompile(`\b(?:usher|go|process)_[a-z_]+`)
	labelName  = regexp.MustCompile(`(\w+)(?:=~?|!=|!~)\\?"`)

	selector = regexp.MustCompile(`(usher_\w+)(\{[^}]*\})`)
	grouping = regexp.MustCompile(`by \(([^)]*)\)|\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
	tableRow = regexp.MustCompile("(?m)^\\| `(usher_\\w+)` \\|([^|]*)\\|")
	word     = regexp.MustCompile(`\w+`)
)

// fullScrape returns the labels of each metric in a scrape that has them all, and usher's families.
func fullScrape(t *testing.T) (labels map[string]map[string]bool, families []string) {
	f := startFront(t, Config{WebhookAllowPrivate: true})
	f.do("PATCH "+fleet, hookSetting(newHookReceiver(t, func(*http.Request) int { return 200 }).url, hookSecret)).is(200)
	f.do("POST "+fleet+"/deployments", `{"command":["game"],"activate":"now","warm":{"eu":1}}`).is(201)
	f.reportBox()
	labels = map[string]map[string]bool{}
	for line := range strings.Lines(string(f.do("GET /metrics", "").is(200).body)) {
		name := metricName.FindString(line)
		if labels[name] == nil {
			labels[name] = map[string]bool{}
		}
		if strings.HasPrefix(line, "# TYPE usher_") {
			families = append(families, name)
		}
		for _, label := range labelName.FindAllStringSubmatch(line, -1) {
			labels[name][label[1]] = true
			if family, ok := strings.CutSuffix(name, "_count"); ok {
				labels[family][label[1]] = true
			}
		}
	}
	return labels, families
}

func TestDashboardAlertsAndManualNameWhatAScrapeHas(t *testing.T) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("the process's own figures differ on this system")
	}
	labels, families := fullScrape(t)
	check := func(file, metric, label string) {
		// Prometheus adds these two.
		if !labels[metric][label] && label != "instance" && label != "job" {
			t.Errorf("%s: %s has no label %s", file, metric, label)
		}
	}
	var manual []byte
	// A block is one alert, one panel's query with its legend, or one line.
	for file, separator := range map[string]string{"deploy/alerts.yml": "- alert:", "deploy/grafana-dashboard.json": `"expr"`, "docs/metrics.md": "\n"} {
		text, err := os.ReadFile("../../" + file)
		if err != nil {
			t.Fatal(err)
		}
		if separator == "\n" {
			manual = text
		}
		for block := range strings.SplitSeq(string(text), separator) {
			names := metricName.FindAllString(block, -1)
			for _, name := range names {
				if labels[name] == nil {
					t.Errorf("%s names %s, which no scrape has", file, name)
				}
			}
			for _, match := range selector.FindAllStringSubmatch(block, -1) {
				for _, label := range labelName.FindAllStringSubmatch(match[2], -1) {
					check(file, match[1], label[1])
				}
			}
			for _, match := range grouping.FindAllStringSubmatch(block, -1) {
				for _, label := range word.FindAllString(match[1]+match[2], -1) {
					for _, name := range names {
						check(file, name, label)
					}
				}
			}
		}
	}
	for _, row := range tableRow.FindAllStringSubmatch(string(manual), -1) {
		listed := word.FindAllString(row[2], -1)
		for _, label := range listed {
			check("docs/metrics.md", row[1], label)
		}
		if len(listed) != len(labels[row[1]]) {
			t.Errorf("docs/metrics.md gives %s the labels %v, and it has %v", row[1], listed, labels[row[1]])
		}
	}
	for _, name := range families {
		if !bytes.Contains(manual, []byte("| `"+name+"` |")) {
			t.Errorf("docs/metrics.md lacks %s", name)
		}
	}
}
