//go:build linux && !race

package main

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	// The densest body takes 36 MiB to read, and the collector lets the heap grow to four times what lives.
	memoryCap = 512 << 20
	bodyLimit = 4 << 20
)

// capped runs a command under a hard cap on its data, which counts the stacks of its threads.
func capped(args ...string) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -s 1024 && ulimit -d %d && exec "$@"`, memoryCap>>10)
	return exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
}

func startCapped(t *testing.T) (addr, key string, pid int) {
	for size, fits := range map[int]bool{1 << 20: true, memoryCap: false} {
		if err := capped("dd", "if=/dev/zero", "of=/dev/null", "count=1", fmt.Sprint("bs=", size)).Run(); (err == nil) != fits {
			t.Fatalf("the cap is not in force: a buffer of %d bytes gave %v", size, err)
		}
	}
	cmd := capped(os.Args[0], "serve", "--data-dir", t.TempDir())
	var log bytes.Buffer
	cmd.Env, cmd.Stderr = usher().Env, &log
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Kill()
		if cmd.Wait(); t.Failed() {
			t.Logf("usher's log: %.2000s", &log)
		}
	})
	for lines := bufio.NewScanner(out); addr == "" && lines.Scan(); {
		addr = address.FindString(lines.Text())
		_, key, _ = strings.Cut(lines.Text(), "#key=")
	}
	limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", cmd.Process.Pid))
	if !regexp.MustCompile(fmt.Sprintf(`Max data size +%d +%[1]d `, memoryCap)).Match(limits) {
		t.Fatalf("usher does not run under the cap:\n%s", limits)
	}
	return addr, key, cmd.Process.Pid
}

// endless is a body that never ends, so a reply to it shows that it was not read through.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

// post writes a request while it waits for the reply.
func post(t *testing.T, addr, key, route, framing string, body io.Reader) string {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprintf(conn, "POST /v1/envs/dev/fleets/arena/%s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n", route, key, framing)
	go io.Copy(conn, body)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%s with %s: %v", route, framing, err)
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, reply)
}

// filled returns a body of just under the limit, with an item over and over in place of @. A # is its number.
func filled(frame, item string) string {
	if !strings.Contains(item, "#") {
		return strings.Replace(frame, "@", strings.Repeat(item+",", (bodyLimit-len(frame))/(len(item)+1)-1)+item, 1)
	}
	var items strings.Builder
	for i := int64(0); items.Len() < bodyLimit-len(frame)-2*len(item)-16; i++ {
		items.WriteString(strings.Replace(item, "#", strconv.FormatInt(i, 36), 1) + ",")
	}
	return strings.Replace(frame, "@", strings.TrimSuffix(items.String(), ","), 1)
}

func zipped(data []byte) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	w.Write(data)
	w.Close()
	return out.String()
}

func zippedHeader(size int64) string {
	var out bytes.Buffer
	tar.NewWriter(&out).WriteHeader(&tar.Header{Name: fmt.Sprint(size), Size: size})
	return zipped(out.Bytes())
}

func TestInputFarPastTheLimitsIsRefusedUnderAMemoryCap(t *testing.T) {
	addr, key, pid := startCapped(t)
	check := func(route, framing string, body io.Reader, status int, want string) {
		t.Helper()
		start := time.Now()
		if got := post(t, addr, key, route, framing, body); !strings.HasPrefix(got, fmt.Sprint(status)) || !strings.Contains(got, want) || len(got) > 1<<20 {
			t.Errorf("%s: got %.300s, want %d and %q", route, got, status, want)
		}
		t.Logf("%d %s, in %v", status, want, time.Since(start).Round(time.Millisecond))
	}
	declared := func(size int64) string { return fmt.Sprint("Content-Length: ", size) }
	const chunked = "Transfer-Encoding: chunked"
	spaces, mebibyte := endless(strings.Repeat(" ", 4096)), zipped(make([]byte, 1<<20))

	check("heartbeat", declared(1<<40), spaces, 413, "the body is over")
	check("heartbeat", chunked, "1000\r\n"+spaces+"\r\n", 413, "the body is over")
	check("heartbeat", chunked, io.MultiReader(strings.NewReader("7fffffffff\r\n"), spaces), 413, "the body is over")
	check("heartbeat", "X-Pad: "+strings.Repeat("x", 32<<10), spaces, 413, "headers are over")
	check("builds", declared(9<<30), spaces, 413, "8 GiB")
	check("builds", declared(8<<30+1), spaces, 413, "8 GiB")
	check("builds", declared(8<<30), spaces, 400, "not a tar") // the length itself is let in
	check("builds", declared(8<<30), io.MultiReader(strings.NewReader(zippedHeader(0)), endless(mebibyte)), 400, "after its end")

	const room, deployment = `{"instance":"pod","rooms":[{"name":"m","capacity":8,@}]}`, `{"command":["game"],@}`
	in := func(frame, field string) string { return strings.Replace(frame, "@", field, 1) }
	for _, c := range []struct {
		route, body string
		status      int
		want        string
	}{
		{"heartbeat", strings.Repeat("[", bodyLimit), 400, "nesting"},
		{"rooms", strings.Repeat(`{"config":`, bodyLimit/10), 400, "nesting"},
		{"heartbeat", filled(`{"instance":"pod","rooms":[@]}`, `0`), 400, "rooms: "},
		{"heartbeat", filled(in(room, `"players":[@]`), `"#"`), 200, "rooms[0].players: "},
		{"heartbeat", filled(in(room, `"players":[@]`), `1`), 200, `"errors":[]`},
		{"heartbeat", filled(in(room, `"attributes":{@}`), `"#":0`), 200, "rooms[0].attributes: "},
		{"heartbeat", filled(in(room, `"phase":"ended","result":[@]`), `0`), 200, "rooms[0].result: "},
		{"heartbeat", filled(room, `"":0`), 200, "more unknown fields"},
		{"heartbeat", filled(`{"instance":"pod",@}`, `"":0`), 200, "more unknown fields"},
		{"reservations", filled(`{"players":[@]}`, `1`), 400, "players: "},
		{"reservations", filled(`{"players":["p"],"regions":[@]}`, `1`), 400, "regions: "},
		{"reservations", filled(`{"players":["p"],"attributes":{@}}`, `"#":0`), 400, "attributes: "},
		{"reservations", filled(`{"players":["p"],"latencies":{@}}`, `"#":{"e":1}`), 400, "latencies: "},
		{"reservations", filled(`{"players":["p"],"latencies":{"p":{@}}}`, `"#":1`), 400, "latencies"},
		{"deployments", filled(in(deployment, `"extra_ports":[@]`), `{}`), 400, "extra_ports: "},
		{"deployments", filled(in(deployment, `"env":{@}`), `"#":0`), 400, "env: "},
		{"deployments", filled(`{"command":[@]}`, `1`), 400, "command: "},
		{"rooms", filled(`{"region":"eu","config":[@]}`, `0`), 400, "config: "},
		// Bombs: a file of 1 TiB, and one as large as the cap before one that passes the limit.
		{"builds", zippedHeader(1<<40) + strings.Repeat(mebibyte, 1000), 400, "32 GiB"},
		{"builds", zippedHeader(memoryCap) + strings.Repeat(mebibyte, memoryCap>>20) + zippedHeader(32<<30), 400, "32 GiB"},
		{"heartbeat", in(room, `"players":["p1"]`), 200, `"errors":[]`},
		{"reservations", `{"players":["p2"]}`, 201, `"id":"arena/m"`},
	} {
		check(c.route, declared(int64(len(c.body))), strings.NewReader(c.body), c.status, c.want)
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	t.Logf("%s", regexp.MustCompile(`Vm(HWM|Data).*`).FindAll(status, -1))
}
