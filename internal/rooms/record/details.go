package record

import (
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// Details joins the part of a report that is mostly only shown: the studio state, the four fields of connect,
// then each attribute's key and value. This file is its layout. A field may end in the separator of
// items and more, so one can be added with no migration: connect's other fields follow its last so.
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

// details fills a room from its [Details], and leaves the attributes unread.
func (f *fields) details(room *api.Room) {
	room.StudioState, room.Connect = f.next(), f.connect()
}

func (f *fields) connect() api.Connect {
	connect := api.Connect{Host: unescape(f.next()), Port: f.number(), Transport: unescape(f.next())}
	text, extra, _ := strings.Cut(f.next(), item)
	connect.String, connect.Extra = unescape(text), api.Object(unescape(extra))
	return connect
}

func (f *fields) attributes() map[string]string {
	attributes := map[string]string{}
	for rest := *f; rest != ""; {
		key := unescape(rest.next())
		attributes[key] = unescape(rest.next())
	}
	return attributes
}

// Connect reads the address in a room's [Details].
func Connect(details string) api.Connect {
	f := fields(details)
	f.skip(1)
	return f.connect()
}
