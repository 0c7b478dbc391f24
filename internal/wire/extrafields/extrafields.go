// Package extrafields moves a server's own fields of connect between their two places. Over HTTP
// they stand beside host and port. In Go they are api.Connect's Extra, which encodes as one field.
//
// JSON methods on api.Connect or api.Room would do the same, but programs embed both, and a struct
// that inherits such a method loses its other fields.
package extrafields

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Name is the field that holds the others in Go's encoding.
const Name = "extra_fields"

// Known has the fields of connect that usher reads.
var Known = []string{"host", "port", "transport", "string"}

// AreNested reports whether [Spread] may have something to do.
func AreNested(text []byte) bool { return bytes.Contains(text, []byte(Name)) }

// Spread turns Go's encoding of a reply or an event into that of the API.
func Spread(text []byte) []byte {
	if !AreNested(text) {
		return text
	}
	return eachConnect(text, func(fields []member) (flat []member) {
		for _, field := range fields {
			if field.name == Name {
				flat = append(flat, members(field.value)...)
			} else {
				flat = append(flat, field)
			}
		}
		return flat
	})
}

// Gather undoes [Spread]. It leaves text that is not JSON as it is.
func Gather(text []byte) []byte {
	if !bytes.Contains(text, []byte(`"connect"`)) || !json.Valid(text) {
		return text
	}
	return eachConnect(text, func(fields []member) (known []member) {
		var extra []member
		for _, field := range fields {
			if slices.Contains(Known, field.name) {
				known = append(known, field)
			} else {
				extra = append(extra, field)
			}
		}
		if extra != nil {
			known = append(known, member{Name, []byte(`"` + Name + `":`), join('{', extra)})
		}
		return known
	})
}

// member is a field of an object, or an item of a list. key is its name as written, with the colon.
type member struct {
	name  string
	key   []byte
	value json.RawMessage
}

// eachConnect looks only where the API has rooms and events, and so never into a config or a result.
func eachConnect(text []byte, change func([]member) []member) []byte {
	all := members(text)
	if all == nil {
		return text
	}
	for i, m := range all {
		switch {
		case m.key == nil || m.name == "room" || m.name == "rooms" || m.name == "events":
			all[i].value = eachConnect(m.value, change)
		case m.name == "connect" && m.value[0] == '{':
			all[i].value = join('{', change(members(m.value)))
		}
	}
	value := bytes.TrimSpace(text)
	return append(join(value[0], all), text[bytes.LastIndexAny(text, "]}")+1:]...)
}

// members splits valid JSON. A value that is no object or list has none.
func members(text []byte) (all []member) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	opener, _ := decoder.Token()
	for _, opens := opener.(json.Delim); opens && decoder.More(); {
		var m member
		if from := decoder.InputOffset(); opener == json.Delim('{') {
			name, _ := decoder.Token()
			m.name, _ = name.(string)
			m.key = append(bytes.Clone(bytes.TrimLeft(text[from:decoder.InputOffset()], ", \t\r\n")), ':')
		}
		if decoder.Decode(&m.value) != nil {
			return nil
		}
		all = append(all, m)
	}
	return all
}

func join(opener byte, all []member) []byte {
	text := []byte{opener}
	for i, m := range all {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, m.key...), m.value...)
	}
	if opener == '[' {
		return append(text, ']')
	}
	return append(text, '}')
}
