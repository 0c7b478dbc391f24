//go:build linux

package hathora

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestEachOperationIsServedOrSaysWhatToUseInstead(t *testing.T) {
	s := newContainerStudio(t)
	var count struct{ Served, All int }
	archive := s.pack(0)
	s.run("operations.js", &count, "ARCHIVE="+archive, "IMAGE="+s.buildImage(archive))
	t.Logf("usher serves %d of the SDK's %d operations", count.Served, count.All)
	if count.Served != 62 || count.All != 134 {
		t.Error("docs/hathora.md says 62 of 134")
	}
}

func TestMatchRunsFromUploadThroughSuspensionToItsEnd(t *testing.T) {
	s := newContainerStudio(t)
	var match struct {
		AppID, RoomID string
		Parts         int
	}
	s.run("match.js", &match, "ARCHIVE="+s.pack(16<<20))
	if match.Parts < 2 {
		t.Errorf("the upload had %d parts, and should try several", match.Parts)
	}

	wantEvents := []api.EventType{api.EventRoomCreated, api.EventRoomReady, api.EventRoomSuspended, api.EventRoomReady, api.EventRoomRemoved}
	events := slices.DeleteFunc(s.events(match.AppID, match.RoomID), func(e api.EventType) bool { return !slices.Contains(wantEvents, e) })
	if !slices.Equal(events, wantEvents) {
		t.Errorf("the room's events are %q, want %q", events, wantEvents)
	}
	wantAudit := []string{"backend room.create", "backend room.update", "backend room.suspend", "backend room.wake", "backend room.delete"}
	if got := s.audit(match.AppID, match.RoomID); !slices.Equal(got, wantAudit) {
		t.Errorf("the audit log has %q, want %q", got, wantAudit)
	}
}

func TestPlayersMeetInALobbyByItsShortCode(t *testing.T) {
	s := newContainerStudio(t)
	var lobbies struct{ AppID, Public, Private string }
	s.run("lobby.js", &lobbies, "ARCHIVE="+s.pack(0))

	private := map[string]bool{}
	for room, err := range s.admin.Rooms(s.ctx, api.RoomsQuery{Fleet: lobbies.AppID, Region: region, Status: api.StatusActive}) {
		must.Do(t, err)
		private[room.Name] = room.Private
		if got := s.events(lobbies.AppID, room.Name); !slices.Contains(got, api.EventRoomCreated) {
			t.Errorf("the events of %s are %q", room.Name, got)
		}
		if got := s.audit(lobbies.AppID, room.Name); len(got) != 1 || !strings.HasPrefix(got[0], "player ") || !strings.HasSuffix(got[0], " room.create") {
			t.Errorf("the audit log has %q of %s, want its creation by a player", got, room.Name)
		}
	}
	if want := map[string]bool{lobbies.Public: false, lobbies.Private: true}; !maps.Equal(private, want) {
		t.Errorf("usher lists these rooms, and whether they are private: %v, want %v", private, want)
	}
}

func (s *studio) events(fleet, room string) (types []api.EventType) {
	s.t.Helper()
	page, err := s.admin.EventPage(s.ctx, fleet, "", 500)
	must.Do(s.t, err)
	for _, e := range page.Events {
		if e.Room == room {
			types = append(types, e.Type)
		}
	}
	return types
}

// audit returns who did what to a room, oldest first.
func (s *studio) audit(fleet, room string) (entries []string) {
	s.t.Helper()
	for entry, err := range s.admin.Audit(s.ctx, api.AuditQuery{Fleet: fleet}) {
		must.Do(s.t, err)
		if entry.Target == fleet+"/"+room {
			entries = slices.Insert(entries, 0, entry.Actor+" "+entry.Action)
		}
	}
	return entries
}
