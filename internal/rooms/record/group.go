package record

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/zeebo/xxh3"
)

// GroupIDSize is the length of a group's id. lua/rooms/lib/beat_group.lua describes groups.
const GroupIDSize = 12

const noGroup = "............"

// AppendGroupID writes the id of the group whose first room has this name. It has 72 bits, since it
// must differ from that of every other group in the fleet.
func AppendGroupID(out, name []byte, seed uint64) []byte {
	sum := xxh3.Hash128Seed(name, seed).Bytes()
	return base64.RawURLEncoding.AppendEncode(out, sum[:GroupIDSize*3/4])
}

// AppendGroupEntry writes a room's entry in a group's list, with the digest of its raw report.
func AppendGroupEntry(out, name, report []byte, seed uint64) []byte {
	var digest [8]byte
	binary.LittleEndian.PutUint64(digest[:], xxh3.Hash(report)^seed)
	out = append(append(append(out, item[0]), name...), field[0])
	return base64.RawURLEncoding.AppendEncode(out, digest[:])
}

// IsShared reports whether a group has several rooms.
func IsShared(group string) bool { return strings.Count(group, item) > 1 }
