package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/usher-rooms/usher/internal/testing/daemon"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
)

// Bucket is the one that an [S3] has.
const Bucket = "studio"

const s3Key, s3Secret = "usher", "the-secret-of-these-tests"

// S3 is SeaweedFS on loopback.
type S3 struct {
	*minio.Client
	// Addr is its host and port.
	Addr string
}

// StartS3 runs USHER_TEST_WEED, or else weed from the PATH, until the test ends.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("USHER_TEST_WEED"), "weed"))
	if err != nil {
		Missing(t, "SeaweedFS", err)
	}
	dir, s := t.TempDir(), new(S3)
	users := fmt.Sprintf(`{"identities": [{"name": "usher", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, s3Key, s3Secret)
	must.Do(t, os.WriteFile(filepath.Join(dir, "users.json"), []byte(users), 0o600))
	cmd := exec.Command(program, strings.Fields("server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.config=users.json -s3.port.iceberg=0 -master.telemetry=false "+
		"-master.volumeSizeLimitMB=256 -volume.max=20 -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3.localSocket=s3.sock")...)
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		port := must.Get(redisproc.FreePort())
		cmd.Args, s.Addr = append(cmd.Args, "-"+part+".port="+port, "-"+part+".port.grpc="+must.Get(redisproc.FreePort())), "127.0.0.1:"+port
	}
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
	running, err := daemon.Start(t.Context(), cmd, "tcp", s.Addr)
	must.Do(t, err)
	t.Cleanup(running.Kill)
	s.Client = must.Get(minio.New(s.Addr, &minio.Options{Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1"}))
	must.Do(t, s.MakeBucket(t.Context(), Bucket, minio.MakeBucketOptions{}))
	// The first write waits for a volume.
	must.Get(s.PutObject(t.Context(), Bucket, "other", strings.NewReader("x"), 1, minio.PutObjectOptions{}))
	return s
}

// Variables are those with which usher reaches it at a host and port.
func (*S3) Variables(addr string) []string {
	return []string{"AWS_ENDPOINT_URL=http://" + addr, "AWS_ACCESS_KEY_ID=" + s3Key, "AWS_SECRET_ACCESS_KEY=" + s3Secret}
}
