package rooms

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

func FuzzTicketsAndReservationIDsHaveOneReading(f *testing.F) {
	const secret = "0123456789abcdef"
	fleet := Fleet{Env: "dev", Name: "arena"}
	good := ticket{player: "p1", secret: secret, deadline: 1_800_000_015_000, created: 1_800_000_000_000}.encode(fleet, "m")
	for _, text := range []string{"p1", "", good, good + "\n", good[:20], "a.b:c", strings.Repeat("é", 64), strings.Repeat("\xff", 11), "\x02\x02\x1e", "0123456789ab.m"} {
		f.Add(text, int64(1_800_000_015_000), int64(1_800_000_000_000))
	}
	f.Fuzz(func(t *testing.T, text string, deadline, created int64) {
		// The checksum is no secret, so anyone can put it on any claims.
		forged := secret + ticketEncoding.EncodeToString(binary.BigEndian.AppendUint32([]byte(text), checksum(fleet, "m", secret+text)))
		for _, given := range []string{text, forged} {
			if got := decodeTicket(fleet, "m", given); got != (ticket{}) && (limits.CheckID(got.player) != nil || got.secret != given[:secretSize]) {
				t.Fatalf("%q gives %+v", given, got)
			}
		}

		issued, want := ticket{player: text, secret: secret, deadline: deadline, created: created}, ticket{}
		if limits.CheckID(text) == nil {
			want = issued
		}
		encoded := issued.encode(fleet, "m")
		if got := decodeTicket(fleet, "m", encoded); got != want {
			t.Fatalf("%+v comes back as %+v", issued, got)
		}
		damaged := []byte(encoded)
		damaged[uint64(created)%uint64(len(damaged))] ^= 1
		if decodeTicket(fleet, "other", encoded) != (ticket{}) || decodeTicket(Fleet{Env: "prod", Name: "arena"}, "m", encoded) != (ticket{}) ||
			decodeTicket(fleet, "m", string(damaged)) != (ticket{}) {
			t.Fatalf("%q is taken elsewhere, or as %q", encoded, damaged)
		}

		if id, room, ok := splitReservationID(text); ok && (reservationID(id, room) != text || limits.CheckRoomName(room) != nil) {
			t.Fatalf("%q splits into %q and %q", text, id, room)
		}
		id, room, ok := splitReservationID(reservationID(secret[:reservationIDSize], text))
		if ok != (limits.CheckRoomName(text) == nil) || id != secret[:reservationIDSize] || room != text {
			t.Fatalf("the id of a reservation in %q splits into %q and %q, %v", text, id, room, ok)
		}
	})
}
