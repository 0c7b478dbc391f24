package rooms

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Sizes in random bytes, and as text. lua/seats/lib/seats.lua knows secretSize too.
const (
	secretBytes        = 12
	secretSize         = secretBytes / 3 * 4
	reservationIDBytes = 9
	reservationIDSize  = reservationIDBytes / 3 * 4
)

var ticketEncoding = base64.RawURLEncoding.Strict()

// ticket says whose seat it is, in which room, and until when, so that a refusal
// can name its cause after the seat is gone. Only the secret lets anyone in.
type ticket struct {
	player, secret    string
	deadline, created int64
}

// checksum ties a ticket to its room, and tells one that was damaged from one that expired.
func checksum(fleet Fleet, room, text string) uint32 {
	return uint32(xxh3.HashStringSeed(text, xxh3.HashString(fleet.Env+"/"+fleet.Name+"/"+room)))
}

func (t ticket) encode(fleet Fleet, room string) string {
	var space [64]byte
	claims := append(binary.AppendVarint(binary.AppendVarint(space[:0], t.deadline), t.deadline-t.created), t.player...)
	claims = binary.BigEndian.AppendUint32(claims, checksum(fleet, room, t.secret+string(claims)))
	return t.secret + ticketEncoding.EncodeToString(claims)
}

// decodeTicket returns the zero ticket for anything but a ticket of this room.
func decodeTicket(fleet Fleet, room, text string) ticket {
	if len(text) < secretSize || len(text) > 4*limits.Text {
		return ticket{}
	}
	t := ticket{secret: text[:secretSize]}
	claims, err := ticketEncoding.DecodeString(text[secretSize:])
	end := len(claims) - 4
	if err != nil || end < 0 || binary.BigEndian.Uint32(claims[end:]) != checksum(fleet, room, t.secret+string(claims[:end])) {
		return ticket{}
	}
	deadline, first := binary.Varint(claims[:end])
	age, second := binary.Varint(claims[max(0, first):end])
	if first <= 0 || second <= 0 {
		return ticket{}
	}
	if t.deadline, t.created, t.player = deadline, deadline-age, string(claims[first+second:end]); limits.CheckID(t.player) != nil {
		return ticket{}
	}
	return t
}

// reservationID names the room too, so that finding a reservation needs no index.
func reservationID(id, room string) string { return id + "." + room }

func splitReservationID(text string) (id, room string, ok bool) {
	id, room, _ = strings.Cut(text, ".")
	return id, room, len(id) == reservationIDSize && limits.CheckRoomName(room) == nil
}
