package server

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var oneBuild = tarOf("server", "#!/bin/sh\n")

func tarOf(name, content string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
	io.WriteString(w, content)
	w.Close()
	return out.String()
}

func filesUnder(dir string) (files []string) {
	filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasPrefix(file, filepath.Join(dir, "store")) {
			files = append(files, file)
		}
		return nil
	})
	return files
}

func awaitFiles(t *testing.T, dir string, want int) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); len(filesUnder(dir)) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("want %d files, got %v", want, filesUnder(dir))
		}
	}
}

// upload is an upload whose head has been sent.
type upload struct {
	*net.TCPConn
	t       *testing.T
	replies *bufio.Reader
}

func (f *front) beginUpload(target, key string, headers ...string) upload {
	f.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.URL, "http://"))
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n", target, key, strings.Join(headers, "\r\n"))
	return upload{conn.(*net.TCPConn), f.t, bufio.NewReader(conn)}
}

func (u upload) reply() answer {
	u.t.Helper()
	response, err := http.ReadResponse(u.replies, nil)
	if err != nil {
		u.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return answer{t: u.t, what: "upload", status: response.StatusCode, body: body}
}

func lengthOf(body string) string { return fmt.Sprint("Content-Length: ", len(body)) }

func TestBuildComesBackFromAnotherFrontEndOnTheSameFolder(t *testing.T) {
	config := Config{DataDir: t.TempDir(), RedisURL: testenv.RedisURL(t)}
	a, b := startFront(t, config), startFront(t, config)
	large := tarOf("data", strings.Repeat("0123456789", 1<<20))
	build := decode[api.Build](a.do("POST "+fleet+"/builds", large).is(201))
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(large))); build != (api.Build{ID: sum, Size: int64(len(large)), SHA256: sum}) {
		t.Fatalf("got %+v, want the checksum %s", build, sum)
	}
	a.stop()
	if got := b.do("GET "+fleet+"/builds/"+build.ID, "").is(200); string(got.body) != large {
		t.Fatalf("got %d other bytes back", len(got.body))
	}
	b.do("GET "+env+"/fleets/Arena/builds/"+build.ID, "").is(404, "--data-dir")
	b.do("GET "+fleet+"/builds/..%2Ffleet-arena%2F"+build.ID, "").is(404)
}

func TestUploadTakesEveryFraming(t *testing.T) {
	f, id := startFront(t, Config{}), fmt.Sprintf("%x", sha256.Sum256([]byte(oneBuild)))
	chunks := fmt.Sprintf("64\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", oneBuild[:100], len(oneBuild)-100, oneBuild[100:])
	for _, target := range []string{fleet + "/builds", fleet + "/builds/?_=1", "http://usher" + fleet + "/builds"} {
		for framing, body := range map[string]string{lengthOf(oneBuild): oneBuild, "Transfer-Encoding: chunked": chunks} {
			u := f.beginUpload(target, adminKey, framing, "Connection: close")
			io.WriteString(u, body)
			u.reply().is(201, id)

			u = f.beginUpload(target, adminKey, framing, "Expect: 100-continue")
			u.reply().is(100)
			io.WriteString(u, body)
			u.reply().is(201, id)
		}
	}
}

func TestRefusedUploadIsAnsweredBeforeItsBody(t *testing.T) {
	dir := t.TempDir()
	f := startFront(t, Config{DataDir: dir})
	agent := f.newKey(api.KeyRequest{Name: "k", Role: api.RoleAgent}).Key
	for _, expect := range []string{"Expect: 100-continue", "Accept: */*"} {
		f.beginUpload(fleet+"/builds", "wrong", expect, lengthOf(oneBuild)).reply().is(401)
		f.beginUpload(fleet+"/builds", agent, expect, "Transfer-Encoding: chunked").reply().is(403)
		f.beginUpload(env+"/fleets/%2E%2E/builds", adminKey, expect, lengthOf(oneBuild)).reply().is(400, "fleet")
		f.beginUpload(fleet+"/builds", adminKey, expect, fmt.Sprint("Content-Length: ", int64(limits.Build+1))).reply().is(413, "8 GiB")
	}

	// A client that sends all before it reads sees the refusal too, and its body is not taken for a request.
	body := "GET /healthz HTTP/1.1\r\nHost: usher\r\n\r\n" + strings.Repeat("x", 8<<20)
	for key, status := range map[string]int{"wrong": 401, adminKey: 400} {
		u := f.beginUpload(fleet+"/builds", key, lengthOf(body))
		if _, err := io.WriteString(u, body); err != nil {
			t.Fatal(err)
		}
		u.reply().is(status)
		if rest, _ := io.ReadAll(u.replies); len(rest) > 0 {
			t.Errorf("a second reply came: %s", rest)
		}
	}
	awaitFiles(t, dir, 0)
}

func TestFailedUploadLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	f := startFront(t, Config{DataDir: dir})
	f.do("POST "+fleet+"/builds", "").is(400, "empty")
	f.do("POST "+fleet+"/builds", "PK\x03\x04").is(400, "not a tar", "unpack it")
	f.do("POST "+fleet+"/builds", tarOf("../server", "x")).is(400, "../server", "outside")
	// What has come is a whole archive, so only the framing shows the cut.
	for framing, body := range map[string]string{
		lengthOf(oneBuild + "more"):  oneBuild,
		"Transfer-Encoding: chunked": fmt.Sprintf("%x\r\n%s\r\n", len(oneBuild), oneBuild),
	} {
		u := f.beginUpload(fleet+"/builds", adminKey, framing)
		io.WriteString(u, body)
		awaitFiles(t, dir, 1)
		u.CloseWrite()
		u.reply().is(400, "cut short")
		awaitFiles(t, dir, 0)
	}
}

func TestUploadNamesAFolderThatCannotBeUsed(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "uploads"), nil, 0o600)
	startFront(t, Config{DataDir: dir}).do("POST "+fleet+"/builds", oneBuild).is(500, "not a directory", "--data-dir")
}

func TestStopFinishesUploadsInTimeAndCutsTheRest(t *testing.T) {
	dir := t.TempDir()
	s, err := Start(t.Context(), Config{Listen: "127.0.0.1:0", AdminKey: adminKey, DataDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	f := &front{Server: s, t: t}
	quick := f.beginUpload(fleet+"/builds", adminKey, lengthOf(oneBuild))
	stuck := f.beginUpload(fleet+"/builds", adminKey, lengthOf(oneBuild))
	awaitFiles(t, dir, 2)
	grace, end := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- s.Stop(grace) }()
	io.WriteString(quick, oneBuild)
	id := decode[api.Build](quick.reply().is(201)).ID
	end()
	stuck.reply().is(503, "stopping")
	<-stopped
	if left := filesUnder(dir); len(left) != 1 || filepath.Base(left[0]) != id {
		t.Fatalf("left: %v", left)
	}
}

func TestBuildsWithoutADataFolderGoAtStop(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	f := startFront(t, Config{})
	f.do("POST "+fleet+"/builds", oneBuild).is(201)
	awaitFiles(t, temporary, 1)
	f.stop()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Fatalf("left: %v", left)
	}
}
