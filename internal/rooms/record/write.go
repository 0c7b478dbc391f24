// Package record is Go's side of the text in which Redis holds a room. The
// layout is described in lua/rooms/lib/record.lua.
package record

import (
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/registry/api"
)

// The separators of lua/lib/text.lua.
const (
	field = "\x1f"
	item  = "\x1e"
	part  = "\x1d"
)

// Profile is the part of a report that the scripts read.
type Profile struct {
	Instance, Session, Region string
	Capacity                  int
	Phase                     api.Phase
	Private                   bool
	Hashes                    string
	// KeyID is that of the API key which sent the report, or "".
	KeyID string
}

func flag(set bool) string {
	if set {
		return "1"
	}
	return ""
}

func (p *Profile) String() string {
	var space [16]byte
	owner := space[:0]
	if p.KeyID != "" {
		var digest [8]byte
		binary.LittleEndian.PutUint64(digest[:], xxh3.HashString(p.KeyID))
		owner = base64.RawURLEncoding.AppendEncode(append(owner, item...), digest[:6])
	}
	return p.Instance + field + p.Session + field + p.Region + field + strconv.Itoa(p.Capacity) + field +
		string(p.Phase) + field + flag(p.Private) + field + p.Hashes + string(owner) + field
}

// List joins players or regions that were checked.
func List(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, item) + item
}

// Fields joins text that holds no separator of fields.
func Fields(texts ...string) string {
	var space [128]byte
	out := space[:0]
	for _, text := range texts {
		out = append(append(out, text...), field[0])
	}
	return string(out)
}

// AppendItem adds to a [List].
func AppendItem(list, text []byte) []byte { return append(append(list, text...), item[0]) }

// Details joins what only Go reads: the studio state, the four fields of
// connect, then each attribute's key and value. The last of the four ends in the separator of
// items and connect's other fields, if it has any.
func Details(studioState string, attributes []Attribute, connect api.Connect) string {
	var space [256]byte
	out := appendField(appendField(space[:0], studioState), connect.Host)
	out = append(strconv.AppendInt(out, int64(connect.Port), 10), field...)
	out = appendField(appendField(out, connect.Transport), connect.String)
	if connect.Extra != "" {
		out = appendField(append(out[:len(out)-1], item...), string(connect.Extra))
	}
	return string(appendAttributes(out, attributes))
}

func appendAttributes(out []byte, attributes []Attribute) []byte {
	for _, pair := range attributes {
		out = appendField(appendField(out, pair.Key), pair.Value)
	}
	return out
}

// escape stands before a letter that takes the place of a separator, or of escape itself.
const (
	escape     = '\x1c'
	escapeStep = 'a' - escape
)

func appendField(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c >= escape && c < ' ' {
			out = append(out, escape, c+escapeStep)
		} else {
			out = append(out, c)
		}
	}
	return append(out, field...)
}

func unescape(text string) string {
	if strings.IndexByte(text, escape) < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == escape {
			i++
			c = text[i] - escapeStep
		}
		out = append(out, c)
	}
	return string(out)
}
