package buildcache

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// rig is a cache whose front end has builds for the fleet arena, and answers once open is closed.
type rig struct {
	*Cache
	t       *testing.T
	builds  map[string][]byte
	open    chan struct{}
	fetches atomic.Int32
}

func newRig(t *testing.T, dir string) *rig {
	r := &rig{t: t, builds: map[string][]byte{}, open: make(chan struct{})}
	var err error
	r.Cache, err = New(dir, func(ctx context.Context, _, fleet, id string) (io.ReadCloser, error) {
		r.fetches.Add(1)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-r.open:
		}
		if fleet != "arena" {
			return nil, errors.New("no such build")
		}
		return io.NopCloser(bytes.NewReader(r.builds[id])), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) add(file string) (id string) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	w.WriteHeader(&tar.Header{Name: file})
	w.Close()
	id = fmt.Sprintf("%x", sha256.Sum256(out.Bytes()))
	r.builds[id] = out.Bytes()
	return id
}

// get asks for a build, and checks that it has the file.
func (r *rig) get(ctx context.Context, fleet, id, file string) error {
	dir, err := r.Get(ctx, "dev", fleet, id)
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, file))
	}
	return err
}

// wait returns once a new caller is the nth that waits for a download.
func (r *rig) wait(ctx context.Context, fleet, id string, nth int) <-chan error {
	result := make(chan error, 1)
	go func() { result <- r.get(ctx, fleet, id, "server") }()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(time.Millisecond) {
		r.mu.Lock()
		joined := r.downloads[id] != nil && r.downloads[id].waiting == nth
		r.mu.Unlock()
		if joined {
			return result
		}
	}
	r.t.Fatal("the caller did not join")
	return nil
}

func TestCallersShareOneDownloadThatOutlivesTheFirst(t *testing.T) {
	r := newRig(t, t.TempDir())
	id := r.add("server")
	ctx, cancel := context.WithCancel(t.Context())
	first, second, third := r.wait(ctx, "arena", id, 1), r.wait(t.Context(), "arena", id, 2), r.wait(t.Context(), "arena", id, 3)
	cancel()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	close(r.open)
	if err := errors.Join(<-second, <-third, r.get(t.Context(), "arena", id, "server")); err != nil || r.fetches.Load() != 1 {
		t.Error(err, r.fetches.Load())
	}
	if info, _ := os.Stat(filepath.Join(r.dir, id)); info.Mode().Perm() != 0o755 {
		t.Error(info.Mode())
	}
}

func TestAbandonedDownloadEndsAndAnotherFleetsFailureIsNotShared(t *testing.T) {
	r := newRig(t, t.TempDir())
	id := r.add("server")
	ctx, cancel := context.WithCancel(t.Context())
	left := r.wait(ctx, "arena", id, 1)
	abandoned := r.downloads[id]
	cancel()
	<-left
	<-abandoned.done

	other, ours := r.wait(t.Context(), "kart", id, 1), r.wait(t.Context(), "arena", id, 2)
	close(r.open)
	<-other
	if err := <-ours; err != nil {
		t.Error(err)
	}
}

func TestOnlyWholeAndVerifiedBuildsStay(t *testing.T) {
	dir := t.TempDir()
	os.MkdirAll(filepath.Join(dir, scratchPrefix+"of a crash", "half"), 0o700)
	r := newRig(t, dir)
	close(r.open)
	id := r.add("server")
	whole := r.builds[id]
	for want, data := range map[string][]byte{"checksum": r.builds[r.add("other")], "cut short": whole[:600]} {
		r.builds[id] = data
		err := r.get(t.Context(), "arena", id, "server")
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("%s: %v, left %v", want, err, left)
		}
	}
	r.builds[id] = whole
	if err := r.get(t.Context(), "arena", id, "server"); err != nil {
		t.Error(err)
	}
	if err := r.get(t.Context(), "arena", "..", "."); err == nil {
		t.Error("a path was taken for an id")
	}
	if err := newRig(t, dir).get(t.Context(), "arena", id, "server"); err != nil {
		t.Errorf("after a restart: %v", err)
	}
}

func TestPruneKeepsWhatIsInUseAndTheFewUsedLast(t *testing.T) {
	r := newRig(t, t.TempDir())
	close(r.open)
	var ids []string
	for i := range spare + 3 {
		ids = append(ids, r.add(fmt.Sprint(i)))
		r.get(t.Context(), "arena", ids[i], ".")
		os.Chtimes(filepath.Join(r.dir, ids[i]), time.Time{}, time.Unix(int64(1e9+i), 0))
	}
	r.get(t.Context(), "arena", ids[1], ".")
	removed, err := r.Prune(func(id string) bool { return id == ids[0] })
	if left, _ := os.ReadDir(r.dir); err != nil || !slices.Equal(removed, []string{ids[3], ids[2]}) || len(left) != spare+1 {
		t.Error(removed, left, err)
	}
}
