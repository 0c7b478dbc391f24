//go:build linux

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// mutant builds usher with one piece of one file replaced.
func mutant(t *testing.T, file, rule, broken string) (program string) {
	t.Helper()
	path, err := filepath.Abs("../../" + file)
	must.Do(t, err)
	source, err := os.ReadFile(path)
	must.Do(t, err)
	if strings.Count(string(source), rule) != 1 {
		t.Fatalf("%s no longer has %q once", file, rule)
	}
	dir := t.TempDir()
	changed, overlay := filepath.Join(dir, "changed"), filepath.Join(dir, "overlay.json")
	must.Do(t, os.WriteFile(changed, []byte(strings.Replace(string(source), rule, broken, 1)), 0o600))
	must.Do(t, os.WriteFile(overlay, []byte(show(map[string]any{"Replace": map[string]string{path: changed}})), 0o600))
	build := exec.Command("go", "build", "-overlay", overlay, "-o", dir, "../../cmd/usher")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(dir, "usher")
}

func TestCheckRejectsUsherThatSellsOneSeatTooMany(t *testing.T) {
	wantRejected(t, "lua/seats/lib/seats.lua", "needed > text.numbers[room.free]", "needed > text.numbers[room.free] + 1")
}

func TestCheckRejectsUsherThatOverfillsATeam(t *testing.T) {
	wantRejected(t, "lua/seats/lib/team_choice.lua", "needed > team.free or joining > teams.space(room, team)", "needed > tonumber(room.free)")
}

func wantRejected(t *testing.T, file, rule, broken string) {
	parallel(t)
	url := testenv.Standalone(t).URL()
	usher := mutant(t, file, rule, broken)
	l := newStudioOf(t, usher, url, url).startLoad()
	l.work()
	found, _ := l.finish()
	if t.Logf("of %d histories, %d were rejected", len(l.histories), found.rejected); found.rejected == 0 || found.soldTwice == 0 {
		t.Errorf("the check found only %+v", found)
	}
}
