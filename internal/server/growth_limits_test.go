//go:build unix

package server

import (
	"archive/tar"
	"io"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// growths are sent at a size and at ten times that. The size is a tenth of the limit where there is
// one, so that what every request costs hides little. A ~ stands for the number of the request.
var growths = []struct {
	name string
	size int
	sized
}{
	{"beat/rooms", 100, sized{beatLine, `{"instance":"pod","rooms":[@]}`, each(`{"name":"r#","capacity":8,"players":["p#-~"]}`)}},
	{"beat/unchanged", 100, sized{beatLine, `{"instance":"pod","rooms":[@]}`, each(`{"name":"u#","capacity":8,"players":["u#"]}`)}},
	{"beat/half-changed", 25, sized{beatLine, `{"instance":"pod","rooms":[@]}`, each(`{"name":"a#","capacity":~},{"name":"b#","capacity":8}`)}},
	{"beat/same-room", 100, sized{beatLine, `{"instance":"pod","rooms":[@]}`, each(`{"name":"m","capacity":8,"studio_state":"#-~"}`)}},
	{"beat/players", 1000, sized{beatLine, roomWith(`"players":[@]`), each(`"p#-~"`)}},
	{"beat/same-player", 1000, sized{beatLine, roomWith(`"players":[@]`), each(`"p~"`)}},
	{"beat/attributes", 3, sized{beatLine, roomWith(`"attributes":{@}`), each(`"k#":"~"`)}},
	{"beat/same-attribute", 1000, sized{beatLine, roomWith(`"attributes":{@}`), each(`"k":"~"`)}},
	{"beat/unknown-fields", 2000, sized{beatLine, roomWith(`@`), each(`"x#":~`)}},
	{"reservation/players", 10, sized{reserveLine, `{"players":[@]}`, each(`"q#"`)}},
	{"reservation/regions", 10, sized{reserveLine, `{"players":["a"],"regions":[@,"eu"]}`, func(n int) string { return series(n-1, `"r#"`) }}},
	{"reservation/latencies", 10, sized{reserveLine, "@", func(n int) string {
		return `{"players":[` + series(n, `"q#"`) + `],"latencies":{` + series(n, `"q#":{"eu":90,`+series(20, `"r#":20`)+`}`) + `}}`
	}}},
	{"deployment/env", 25, sized{deployLine, commandWith(`"env":{@}`), each(`"V#":"` + letters(200) + `"`)}},
	{"deployment/command", 25, sized{deployLine, `{"command":[@]}`, each(`"` + letters(200) + `"`)}},
	{"config", 250, sized{"PATCH " + hostedFleet + "/rooms/h", `{"config":{@}}`, each(`"#":[~]`)}},
	{"archive/entries", 300, sized{"POST " + fleet + "/builds", "@", func(n int) string { return tarWith(n, 1) }}},
	{"archive/depth", 40, sized{"POST " + fleet + "/builds", "@", func(n int) string { return tarWith(200, n) }}},
}

// tarWith returns an archive of empty files, some folders deep, and a link.
func tarWith(files, depth int) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	w.WriteHeader(&tar.Header{Name: "link", Linkname: "d", Typeflag: tar.TypeSymlink})
	for i := range files {
		w.WriteHeader(&tar.Header{Name: strings.Repeat("d/", depth) + strconv.Itoa(i)})
	}
	w.Close()
	return out.String()
}

// meter sends requests to a front end on a Redis of its own, and says what each cost.
type meter struct {
	testing.TB
	url   string
	redis *redis.Client
	sent  int
}

func newMeter(tb testing.TB) *meter {
	store := testenv.Standalone(tb)
	m := &meter{TB: tb, url: startBare(tb, store.URL()).URL, redis: redis.NewClient(&redis.Options{Addr: store.Addr})}
	tb.Cleanup(func() { m.redis.Close() })
	m.send("PATCH "+fleet, `{"stale_after_ms":600000,"remove_after_ms":600000,"hold_ms":600000}`)
	m.send(beatLine, `{"instance":"hall","region":"eu","rooms":[{"name":"hall","capacity":1000}]}`)
	m.send("POST "+hostedFleet+"/deployments", `{"command":["game"]}`)
	m.send(reportLine("m"), idleMachine())
	m.send(createLine, `{"region":"eu","name":"h"}`)
	return m
}

func (m *meter) send(line, body string) {
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequest(method, m.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+adminKey)
	request.Header.Set(agentapi.TokenHeader, "token")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		m.Fatal(err)
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode > 299 || strings.Contains(string(reply), `"code"`) {
		m.Fatalf("%s: %d %.300s", line, response.StatusCode, reply)
	}
}

// next returns a request that differs from the last.
func (m *meter) next(s sized, n int) (line, body string) {
	m.sent++
	if line, body = s.at(n); body[0] == '{' {
		body = strings.ReplaceAll(body, "~", strconv.Itoa(1000+m.sent%1000))
	}
	return line, body
}

var (
	costNames = [...]string{"allocations", "allocated bytes", "Redis commands", "bytes to Redis", "bytes from Redis"}
	// loopCosts are about a tenth of what the front end's loops may add to a slow request.
	loopCosts  = [len(costNames)]float64{2: 10, 3: 1000, 4: 100}
	redisCosts = regexp.MustCompile(`(?s)total_commands_processed:(\d+).*total_net_input_bytes:(\d+).*total_net_output_bytes:(\d+)`)
)

// cost returns the least of several tries, since the front end's loops add to some.
func (m *meter) cost(s sized, n int) (least [len(costNames)]float64) {
	for try := range 4 {
		line, body := m.next(s, n)
		var before, after runtime.MemStats
		m.redis.ConfigResetStat(m.Context())
		runtime.ReadMemStats(&before)
		m.send(line, body)
		runtime.ReadMemStats(&after)
		costs := []float64{float64(after.Mallocs - before.Mallocs), float64(after.TotalAlloc - before.TotalAlloc)}
		for _, text := range redisCosts.FindStringSubmatch(m.redis.Info(m.Context(), "stats").Val())[1:] {
			count, _ := strconv.ParseFloat(text, 64)
			costs = append(costs, count)
		}
		for i, cost := range costs {
			if try == 0 || cost < least[i] {
				least[i] = cost
			}
		}
	}
	return least
}

func TestTenTimesTheInputCostsTenTimesAtMost(t *testing.T) {
	if testing.Short() {
		t.Skip("it counts allocations, which the race detector changes")
	}
	m := newMeter(t)
	for _, g := range growths {
		small, large := m.cost(g.sized, g.size), m.cost(g.sized, 10*g.size)
		t.Logf("%s: %.0f, then %.0f", g.name, small, large)
		for i, name := range costNames {
			// Slices and maps grow in steps, so their bytes may be up to double. A square would be tenfold.
			if slack := map[bool]float64{false: 1.2, true: 2}[name == "allocated bytes"]; large[i] > 10*slack*max(small[i], loopCosts[i]) {
				t.Errorf("%s: %s grow from %.0f to %.0f", g.name, name, small[i], large[i])
			}
		}
	}
}

// processorTime is that of this process and of Redis, which a busy machine changes less than the clock's.
func (m *meter) processorTime() time.Duration {
	var own syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &own)
	total := time.Duration(own.Utime.Nano() + own.Stime.Nano())
	for _, name := range []string{"used_cpu_user", "used_cpu_sys"} {
		used, _ := time.ParseDuration(m.redis.InfoMap(m.Context(), "cpu").Item("CPU", name) + "s")
		total += used
	}
	return total
}

// timed sends a size twice, since the first request takes over from another size.
func (m *meter) timed(s sized, n int) time.Duration {
	m.send(m.next(s, n))
	line, body := m.next(s, n)
	before := m.processorTime()
	m.send(line, body)
	return m.processorTime() - before
}

// BenchmarkTenTimesTheInput reports the time for each unit at the larger size, over that at the smaller.
func BenchmarkTenTimesTheInput(b *testing.B) {
	for _, g := range growths {
		b.Run(g.name, func(b *testing.B) {
			m := newMeter(b)
			var small, large []time.Duration
			for b.Loop() {
				small, large = append(small, m.timed(g.sized, g.size)), append(large, m.timed(g.sized, 10*g.size))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(slices.Min(small).Microseconds()), "µs/small")
			b.ReportMetric(float64(slices.Min(large).Microseconds()), "µs/large")
			b.ReportMetric(float64(slices.Min(large))/float64(10*slices.Min(small)), "ratio/unit")
		})
	}
}
