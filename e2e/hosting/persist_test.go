//go:build linux

package hosting

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPersistedPathsGoWithTheirRoom(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(files{"world/map": "new", "world/rules": "default"}, "--persist world --persist bans.txt", s.stock())
		room := s.open("table")
		for _, path := range []string{"world/map", "world/players/ann", "bans.txt", "scratch"} {
			s.wantAnswer(room, "<nil>", "write", path, "played")
		}
		other := s.addAgent()
		s.cli("machines", "drain", s.agent.id)
		must.Do(t, s.admin.SuspendRoom(s.ctx, fleet, "table"))

		room = s.connect("table")
		if machine := s.process(room.Instance).Machine; machine != other.id {
			t.Errorf("it woke on %s", machine)
		}
		for path, want := range map[string]string{"world/map": "played", "world/players/ann": "played", "bans.txt": "played", "world/rules": "default"} {
			s.wantAnswer(room, want, "read", path)
		}
		if answer := s.answer(room, "read scratch"); !strings.HasPrefix(answer, "error") {
			t.Errorf("a file that is not persisted has %q", answer)
		}

		must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, "table"))
		s.wantAnswer(s.open("table"), "new", "read world/map")
	})
}

func TestWorldOutlastsACrashAFailedRestoreAndABackup(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "--persist world", s.stock())
	room := s.open("table")
	s.wantAnswer(room, "<nil>", "write world/map played")
	stored := func() []string { return must.Get(filepath.Glob(s.dir + "/serve/uploads/*/*/*/*")) }
	before := stored()
	signalAll(s.agent.servers(room.Instance), syscall.SIGKILL)
	s.awaitStop(room.Instance, api.StopCrashed)

	saves := slices.DeleteFunc(stored(), func(file string) bool { return slices.Contains(before, file) })
	if len(saves) != 1 {
		t.Fatalf("the new files are %v", saves)
	}
	good := must.Get(os.ReadFile(saves[0]))
	must.Do(t, os.WriteFile(saves[0], good[:len(good)/2], 0o600))
	_, err := s.admin.Connection(s.ctx, fleet, "table", time.Minute)
	wantRefusal(t, err, api.ErrNoCapacity, "cannot be restored")
	must.Do(t, os.WriteFile(saves[0], good, 0o600))

	backup := filepath.Join(s.dir, "backup")
	s.cli("machines", "drain", s.agent.id) // the backup has it too
	s.cli("export", backup)
	elsewhere := &site{studio: newStudioBeside(t)}
	elsewhere.cli("fleets", "delete", fleet)
	elsewhere.cli("import", backup)
	elsewhere.addAgent()
	elsewhere.wantAnswer(elsewhere.connect("table"), "played", "read world/map")
}

func TestRoomSaysWhenItsServerWasKilledOrSavedNothing(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		for flags, cause := range map[string]string{"--stop-input misspelt --stop-grace 1s": "it was killed", "--stop-signal term": "wrote no file"} {
			s.release(nil, "--persist world "+flags, s.stock())
			room := s.open(strings.Fields(cause)[1])
			s.suspend(room)
			if now := s.room(room.Name); !strings.Contains(now.Error, cause) || s.process(room.Instance).Error != now.Error {
				t.Errorf("with %s the room is %s", flags, show(now))
			}
			s.connect(room.Name)
		}
	})
}
