package record

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/zeebo/xxh3"
)

// RollIDSize is the length of a roll's id. lua/rooms/lib/roll.lua describes rolls.
const RollIDSize = 12

const noRoll = "............"

// AppendRollID writes the id of the roll whose first room has this name. It has 72 bits, since it
// must differ from that of every other roll in the fleet.
func AppendRollID(out, name []byte, seed uint64) []byte {
	sum := xxh3.Hash128Seed(name, seed).Bytes()
	return base64.RawURLEncoding.AppendEncode(out, sum[:RollIDSize*3/4])
}

// AppendRollEntry writes a room's entry in a roll's list, with the digest of its raw report.
func AppendRollEntry(out, name, report []byte, seed uint64) []byte {
	var digest [8]byte
	binary.LittleEndian.PutUint64(digest[:], xxh3.Hash(report)^seed)
	out = append(append(append(out, item[0]), name...), field[0])
	return base64.RawURLEncoding.AppendEncode(out, digest[:])
}

// RollList returns a roll without its stamp, or a call without its seq.
func RollList(roll string) string {
	if at := strings.Index(roll, item); at >= 0 {
		return roll[at:]
	}
	return ""
}

// IsShared reports whether a roll has several rooms.
func IsShared(roll string) bool { return strings.Count(roll, item) > 1 }
