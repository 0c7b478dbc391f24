package hathora

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/server/metrics"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const yardKey = "the-admin-key-of-the-yard"

// yard is an API with a clock that the test sets, and a machine that the test plays.
type yard struct {
	*API
	t        *testing.T
	url, dir string
	now      atomic.Int64
}

func inYards(t *testing.T, test func(*testing.T, *yard)) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		y := &yard{t: t, dir: t.TempDir()}
		y.now.Store(time.Now().UnixMilli())
		st, err := store.Open(t.Context(), store.Options{URL: url, Clock: func() time.Time { return time.UnixMilli(y.now.Load()) }})
		y.must(err)
		files, err := builds.Open(y.dir)
		y.must(err)
		machines, keys := pool.New(st), auth.New(st)
		keys.SetAdminKey(yardKey)
		y.API = New(Config{Env: "live", MaxProcesses: 7}, Parts{
			Store: st, Hosting: hosting.New(st, machines, files), Pool: machines, Keys: keys, Builds: files,
			Streams: httpio.NewStreams(zerolog.Nop()), Uploads: httpio.NewUploads(zerolog.Nop()), Answers: new(metrics.Answers),
		})
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		y.must(err)
		y.url = "http://" + listener.Addr().String()
		go (&fasthttp.Server{Handler: y.Handle, HeaderReceived: httpio.Hold(Uploads()...)}).Serve(listener)
		t.Cleanup(func() {
			y.Streams.End()
			listener.Close()
			st.Close()
		})
		test(t, y)
	})
}

func (y *yard) must(err error) {
	y.t.Helper()
	if err != nil {
		y.t.Fatal(err)
	}
}

func (y *yard) pass(d time.Duration) { y.now.Add(d.Milliseconds()) }

// unread is a reply whose body is left for expect, or for the end of the test.
type unread struct{ *http.Response }

// send takes "METHOD path", or "METHOD link".
func (y *yard) send(key, line string, body io.Reader) unread {
	y.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(y.t.Context(), method, y.url+strings.TrimPrefix(target, y.url), body)
	y.must(err)
	if request.Close = true; key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if method == "PUT" {
		request.Header.Set("Expect", "100-continue")
	}
	response, err := http.DefaultClient.Do(request)
	y.must(err)
	y.t.Cleanup(func() { response.Body.Close() })
	return unread{response}
}

func (y *yard) expect(response unread, status int, texts ...string) string {
	y.t.Helper()
	body, err := io.ReadAll(response.Body)
	y.must(err)
	for _, text := range append(texts, "") {
		if response.StatusCode != status || !bytes.Contains(body, []byte(text)) {
			y.t.Fatalf("%s: got %d %s, want %d with %s", response.Request.URL.Path, response.StatusCode, body, status, text)
		}
	}
	return string(body)
}

func (y *yard) call(key, line, body string, status int, texts ...string) string {
	y.t.Helper()
	return y.expect(y.send(key, line, strings.NewReader(body)), status, texts...)
}

func (y *yard) key(role api.Role, fleet string) string {
	key, err := y.Keys.Create(y.t.Context(), &auth.Key{}, "", api.KeyRequest{Name: "k", Role: role, Env: "live", Fleet: fleet})
	y.must(err)
	return key.Key
}

// archive returns a tar with a Dockerfile of so many bytes.
func (y *yard) archive(size int) string {
	var packed strings.Builder
	files := tar.NewWriter(&packed)
	y.must(files.WriteHeader(&tar.Header{Name: "Dockerfile", Mode: 0o644, Size: int64(size)}))
	_, err := files.Write(bytes.Repeat([]byte("#"), size))
	y.must(err)
	y.must(files.Close())
	return packed.String()
}

func (y *yard) create(id string, size int) (links uploadLinks) {
	y.t.Helper()
	body := fmt.Sprintf(`{"buildId":%q,"buildTag":"v1","buildSizeInBytes":%d}`, id, size)
	y.must(json.Unmarshal([]byte(y.call(yardKey, "POST "+buildsPath, body, 201, `"status":"created"`, `"startedAt":null`)), &links))
	return links
}

// put returns the XML that lists the part.
func (y *yard) put(link partLink, content string) string {
	y.t.Helper()
	response := y.send("", "PUT "+link.URL, strings.NewReader(content))
	y.expect(response, 200)
	return fmt.Sprintf("<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", link.Number, response.Header.Get("ETag"))
}

func (y *yard) complete(links uploadLinks, parts string, status int, texts ...string) {
	y.t.Helper()
	y.call("", "POST "+links.Complete, "<CompleteMultipartUpload>"+parts+"</CompleteMultipartUpload>", status, texts...)
}

func (y *yard) upload(id string) {
	y.t.Helper()
	content := y.archive(10)
	links := y.create(id, len(content))
	y.complete(links, y.put(links.Parts[0], content), 200)
}

// files lists the names in the data folder.
func (y *yard) files() (names []string) {
	y.must(filepath.WalkDir(y.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func (y *yard) report(runtime api.Runtime, reach store.Reach) {
	_, err := y.Pool.Report(y.t.Context(), "box", reach, &agentapi.Report{Machine: agentapi.Machine{Region: "eu", Runtime: runtime, Host: "192.0.2.1"}})
	y.must(err)
}

// finish answers the machine's next order, and returns it.
func (y *yard) finish(result api.BuildResult) agentapi.Order {
	y.t.Helper()
	ctx, agent := context.Background(), hosting.Agent{Machine: "box"}
	got, err := y.Hosting.Poll(ctx, ctx, agent, &agentapi.Poll{WaitMS: agentapi.LongestPollMS})
	if y.must(err); len(got.Orders) != 1 {
		y.t.Fatalf("the orders are %v", got)
	}
	y.must(y.Hosting.AnswerLogs(ctx, agent, &agentapi.LogChunk{Order: got.Orders[0].ID, Data: []byte("STEP 1\n"), Next: 7, Ended: true, Built: &result}))
	return got.Orders[0]
}

func (y *yard) build(id string) {
	y.t.Helper()
	y.upload(id)
	y.report(api.RuntimeContainer, store.Reach{})
	stream := y.send(yardKey, "POST "+buildsPath+"/"+id+"/run", nil)
	y.finish(api.BuildResult{Succeeded: true, ImageSize: 5 << 30})
	y.expect(stream, 200, "STEP 1", "succeeded")
}
