package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestExportIsPrivateAndImportsElsewhere(t *testing.T) {
	s, file := realShell(t), filepath.Join(t.TempDir(), "b")
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 8})
	s.has(s.ok("export", file), "fleets 1, rooms 1")
	if mode := must.Get(os.Stat(file)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file's mode is %o", mode)
	}
	s.has(s.ok("export -"), "usher backup 2")
	_, refusal := s.exits(exitFailed, "import", file)
	s.has(refusal, "dev/arena")

	other := realShell(t)
	other.has(other.ok("import", file), "Imported fleets 1, rooms 1")
	other.room("m")
}

func TestExportThatIsNotWholeLeavesTheEarlierFile(t *testing.T) {
	s, dir := fakeShell(t, func() (int, any) { return 200, "usher backup 1" }), t.TempDir()
	file := filepath.Join(dir, "b")
	os.WriteFile(file, []byte("earlier"), 0o600)
	s.exits(exitUsage, "export", file)
	s.exits(exitFailed, "export --force", file)
	if left := must.Get(os.ReadDir(dir)); len(left) != 1 || string(must.Get(os.ReadFile(file))) != "earlier" {
		t.Errorf("the folder has %v", left)
	}
}
