//go:build linux

package hosting

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// onBucket returns the variables of a front end that has a data folder of its own.
func (s *studio) onBucket(s3 *testenv.S3, addr string) []string {
	return append(s3.Variables(addr), "USHER_BLOB_STORE=s3://"+testenv.Bucket+"/live/usher", "USHER_DATA_DIR="+s.t.TempDir())
}

func TestFrontEndsThatShareOnlyABucketDeployWakeAndKeepLogs(t *testing.T) {
	s := &site{studio: newStudio(t)}
	s3 := testenv.StartS3(t)
	toS3 := s.newWire("127.0.0.1", s3.Addr)
	s.serve.Kill()
	s.redis.Do("FLUSHALL")
	first, second := s.startFrontEnd(s.onBucket(s3, toS3.addr)...), s.startFrontEnd(s.onBucket(s3, toS3.addr)...)

	s.frontEnd = first
	s.release(files{"world/rules": "default"}, "--persist world", s.stock())
	s.frontEnd = second
	gone := s.startAgent()
	room := s.open("table")
	s.wantAnswer(room, "<nil>", "write world/map played")
	must.Do(t, s.admin.Console(s.ctx, fleet, "table", "last words"))
	for range 30 { // more than a process's record keeps
		must.Do(t, s.admin.Console(s.ctx, fleet, "table", "later"))
	}

	toS3.cut(true)
	signalAll(gone.servers(room.Instance), syscall.SIGKILL)
	if output, code := s.startCLI(s.deployLine(nil, "", s.stock())...).Wait(); code == 0 || !strings.Contains(output, "the blob store s3://studio/live/usher fails") {
		t.Errorf("without S3, a deploy exited with %d after:\n%s", code, output)
	}
	gone.awaitReports()
	toS3.cut(false)
	s.awaitStop(room.Instance, api.StopCrashed)
	gone.drainAndWait()
	gone.Kill()

	s.frontEnd = first
	s.awaitLog(room.Instance, "last words")
	s.startAgent()
	toS3.cut(true)
	if c, _ := s.admin.Connection(s.ctx, fleet, "table", 3*time.Second); c.Status == api.StatusActive {
		t.Error("the room woke without its world")
	}
	toS3.cut(false)
	testenv.Eventually(t, "the wake", func() bool {
		c, _ := s.admin.Connection(s.ctx, fleet, "table", time.Minute)
		return c.Status == api.StatusActive
	})
	s.wantAnswer(s.connect("table"), "played", "read world/map")
}

func TestFolderMovesIntoABucketByExportAndImport(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s3 := testenv.StartS3(t)
	s.release(nil, "--persist world", s.stock())
	room := s.open("table")
	s.wantAnswer(room, "<nil>", "write world/map played")
	s.suspend(room)
	s.cli("machines", "drain", s.agent.id)
	backup := filepath.Join(s.dir, "backup")
	s.cli("export", backup)

	moved := &site{studio: newStudioBeside(t)}
	moved.serve.Kill()
	moved.redis.Do("FLUSHALL")
	moved.frontEnd = moved.startFrontEnd(moved.onBucket(s3, s3.Addr)...)
	moved.cli("import", backup)
	moved.frontEnd = moved.startFrontEnd(moved.onBucket(s3, s3.Addr)...)
	moved.addAgent()
	moved.wantAnswer(moved.connect("table"), "played", "read world/map")
	moved.cli("export", backup+"-again")

	for wrong, cause := range map[string]string{
		"AWS_SECRET_ACCESS_KEY=wrong": "signature", "AWS_ACCESS_KEY_ID=wrong": "access key", "USHER_BLOB_STORE=s3://misspelt": "bucket does not exist", "USHER_BLOB_STORE=studio": "s3://BUCKET",
	} {
		if output, code := s.startServe(slices.Concat(s.onBucket(s3, s3.Addr), []string{wrong})...).Wait(); code == 0 || !strings.Contains(output, cause) {
			t.Errorf("with %s it exited with %d after:\n%s", wrong, code, output)
		}
	}
}
