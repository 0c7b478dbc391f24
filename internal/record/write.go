// Package record is Go's side of the text in which Redis holds a room. The
// layout is described in lua/lib/record.lua.
package record

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/limits"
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
	Terms                     string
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
		string(p.Phase) + field + flag(p.Private) + field + p.Terms + string(owner) + field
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

// Attribute is one of a room's labels.
type Attribute struct{ Key, Value string }

// Compare orders attributes by key.
func (a Attribute) Compare(b Attribute) int { return strings.Compare(a.Key, b.Key) }

// Attributes returns a map's pairs in order.
func Attributes(m map[string]string) []Attribute {
	pairs := make([]Attribute, 0, len(m))
	for key, value := range m {
		pairs = append(pairs, Attribute{key, value})
	}
	slices.SortFunc(pairs, Attribute.Compare)
	return pairs
}

// CheckAttributes checks the number of attributes and their size together.
func CheckAttributes(pairs []Attribute) error {
	if len(pairs) > limits.Attributes {
		return fmt.Errorf("has more than %d pairs", limits.Attributes)
	}
	size := 0
	for _, pair := range pairs {
		size += len(pair.Key) + len(pair.Value)
	}
	if size > limits.AttributeBytes {
		return fmt.Errorf("takes %d bytes, and the limit is %d", size, limits.AttributeBytes)
	}
	return nil
}

// Terms returns the names under which the free index has these attributes
// (lua/lib/free_index.lua). Being hashes, they hold nothing that a user wrote.
func Terms(pairs []Attribute) string {
	var space [64]byte
	terms := space[:0]
	for _, pair := range pairs {
		var raw [8]byte
		binary.LittleEndian.PutUint64(raw[:], xxh3.HashStringSeed(pair.Value, xxh3.HashString(pair.Key)))
		terms = base64.RawURLEncoding.AppendEncode(terms, raw[:])
	}
	return string(terms)
}

// Details joins what only Go reads: the studio state, the four fields of
// connect, then each attribute's key and value.
func Details(studioState string, attributes []Attribute, connect api.Connect) string {
	var space [256]byte
	out := appendField(appendField(space[:0], studioState), connect.Host)
	out = append(strconv.AppendInt(out, int64(connect.Port), 10), field...)
	out = appendField(appendField(out, connect.Transport), connect.String)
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
