// Package record is Go's side of the text in which Redis holds a room. The
// layout is described in lua/rooms/lib/record.lua.
package record

import (
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// The separators of lua/lib/text.lua.
const (
	field = "\x1f"
	item  = "\x1e"
	part  = "\x1d"
)

func flag(set bool) string {
	if set {
		return "1"
	}
	return ""
}

// List joins players or regions that were checked.
func List(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, item) + item
}

// Items is the reverse of [List].
func Items(list string) []string {
	items := strings.Split(list, item)
	return items[:len(items)-1]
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

// Escape returns a user's text as a record has it.
func Escape(text string) string { return strings.TrimSuffix(string(appendField(nil, text)), field) }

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

// fields reads text in which every field is followed by its separator.
type fields string

func (f *fields) next() string {
	// Most fields are a few bytes, for which a loop beats a call.
	text := string(*f)
	for i := range len(text) {
		if text[i] == field[0] {
			*f = fields(text[i+1:])
			return text[:i]
		}
	}
	*f = ""
	return text
}

func (f *fields) number() int {
	n, _ := strconv.Atoi(f.next()) // "" is 0
	return n
}

func (f *fields) skip(count int) {
	for range count {
		f.next()
	}
}

// Time reads a time as the scripts write it.
func Time(ms string) api.Time {
	n, _ := strconv.ParseInt(ms, 10, 64)
	return api.Time{Time: time.UnixMilli(n).UTC()}
}

// Until returns the ms from now to a deadline, or nil when that is "".
func Until(deadline string, now int64) *int64 {
	if deadline == "" {
		return nil
	}
	return new(max(0, Time(deadline).UnixMilli()-now))
}
