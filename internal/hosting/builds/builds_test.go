package builds

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func tarOf(name string) *bytes.Buffer {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	w.WriteHeader(&tar.Header{Name: name})
	w.Close()
	return &out
}

func put(t *testing.T, s *Store, env, fleet, name string) string {
	t.Helper()
	build, err := s.Put(env, fleet, tarOf(name))
	if err != nil {
		t.Error(err)
	}
	return build.ID
}

func age(dir string) {
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		os.Chtimes(filepath.Join(dir, f.Name()), time.Time{}, time.Now().Add(-grace-time.Minute))
	}
}

func keepNone(string) bool { return false }

func TestFleetsThatDifferInCaseHaveFoldersThatDifferInMore(t *testing.T) {
	s, _ := Open(t.TempDir())
	want, folders := []Fleet{{"Dev", "arena"}, {"dev", "Arena"}, {"dev", "arena"}, {"dev", "arena."}}, map[string]bool{}
	for _, f := range want {
		put(t, s, f.Env, f.Name, "a")
		dir, _ := s.folder(f.Env, f.Name)
		folders[strings.TrimRight(strings.ToLower(dir), ".")] = true
	}
	if got, err := s.Fleets(); err != nil || !slices.Equal(got, want) || len(folders) != len(want) {
		t.Fatal(got, err, folders)
	}
}

func TestPruneLeavesWhatIsKeptOrRecent(t *testing.T) {
	s, _ := Open(t.TempDir())
	dir, _ := s.folder("dev", "arena")
	ids := map[string]string{}
	for _, name := range []string{"old", "kept", "asked for", "read", "sent again", "asked for meanwhile"} {
		ids[name] = put(t, s, "dev", "arena", name)
	}
	os.WriteFile(filepath.Join(dir, partialPrefix+"abandoned"), nil, 0o600)
	age(dir)
	os.WriteFile(filepath.Join(dir, partialPrefix+"under way"), nil, 0o600)
	must.Get(s.Has("dev", "arena", ids["asked for"]))
	file, _ := s.Read("dev", "arena", ids["read"])
	file.Close()
	put(t, s, "dev", "arena", "sent again")

	err := s.Prune("dev", "arena", func(id string) bool {
		if id == ids["asked for meanwhile"] {
			must.Get(s.Has("dev", "arena", id))
		}
		return id == ids["kept"]
	})
	for name, id := range ids {
		if must.Get(s.Has("dev", "arena", id)) == (name == "old") {
			t.Errorf("%s: wrongly kept or removed", name)
		}
	}
	if partial, _ := filepath.Glob(filepath.Join(dir, partialPrefix+"*")); err != nil || len(partial) != 1 || !strings.HasSuffix(partial[0], "under way") {
		t.Error(partial, err)
	}
	age(dir)
	err = s.Prune("dev", "arena", keepNone)
	if left, _ := os.ReadDir(s.dir); err != nil || len(left) > 0 {
		t.Error(left, err)
	}
}

func TestUploadOverTheLimitLeavesNothing(t *testing.T) {
	s, _ := Open(t.TempDir())
	s.most = int64(tarOf("a").Len() - 1)
	_, err := s.Put("dev", "arena", tarOf("a"))
	if left, _ := os.ReadDir(s.dir); !errors.Is(err, api.ErrTooLarge) || len(left) > 0 {
		t.Error(left, err)
	}
	s.most++
	put(t, s, "dev", "arena", "a")
}

func TestFrontEndsUploadAndPruneAtOnce(t *testing.T) {
	data := t.TempDir()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			s, _ := Open(data)
			for _, fleet := range strings.Split("abcdefgh", "") {
				if err := s.Prune("dev", fleet, keepNone); err != nil || !must.Get(s.Has("dev", fleet, put(t, s, "dev", fleet, "a"))) {
					t.Errorf("%v, or the build is lost", err)
				}
			}
		})
	}
	all.Wait()
}

func TestNoFolderIsMadeBeforeAnUpload(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	s, _ := Open(data)
	fleets, err := s.Fleets()
	if err := errors.Join(err, s.Prune("dev", "arena", keepNone)); err != nil || fleets != nil || must.Get(s.Has("dev", "arena", strings.Repeat("0", 64))) {
		t.Error(fleets, err)
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("it was made")
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	data := t.TempDir()
	os.MkdirAll(filepath.Join(data, "uploads", "v2"), 0o700)
	if _, err := Open(data); err == nil || !strings.Contains(err.Error(), "newer usher") {
		t.Fatal(err)
	}
}
