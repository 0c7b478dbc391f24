package registry

import (
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestContextNamesTheActorAndTheIdempotencyKey(t *testing.T) {
	ctx, arena := t.Context(), Fleet{Env: "dev", Name: "arena"}
	rooms := must.Get(Open(ctx, Options{}))
	defer rooms.Close()
	must.Get(rooms.Beat(ctx, arena, api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "m", Capacity: 8}}}))

	keyed, party := WithIdempotencyKey(WithActor(ctx, "ops"), "k"), api.ReservationRequest{Players: []string{"ada"}}
	first, again := must.Get(rooms.Reserve(keyed, arena, party)), must.Get(rooms.Reserve(keyed, arena, party))
	if other := must.Get(rooms.Reserve(WithActor(keyed, "other"), arena, party)); again.ID != first.ID || other.ID == first.ID {
		t.Errorf("the reservations are %s, again %s, and another actor's %s", first.ID, again.ID, other.ID)
	}

	must.Do(t, rooms.RemovePlayer(WithActor(ctx, "ops"), arena, "m", "ada"))
	must.Do(t, rooms.DrainRoom(ctx, arena, "m", api.RoomDrain{}))
	log := must.Get(rooms.Audit(ctx, "dev", api.AuditQuery{})).Entries
	if len(log) != 2 || log[0].Actor != "library" || log[1].Actor != "ops" {
		t.Errorf("the audit log is %+v", log)
	}
}
