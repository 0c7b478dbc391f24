// Package placeholder finds and fills the names in braces that a deployment's command, env and templates may hold.
package placeholder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

// pattern also matches a shell's ${dir}, which is then passed over.
var pattern = regexp.MustCompile(`(\$?)\{(?:(room|dir|agones_port|port(?:\.[^{}]*)?)|config\.(\w[\w.-]*)(:-[^{}]*)?)\}`)

// AgonesPort names the port of the Agones SDK's REST form.
const AgonesPort = "agones_port"

// found is one placeholder. It has a name, or else the key of a config.
type found struct {
	name, key, fallback string
	hasFallback         bool
}

// replace gives each placeholder to fill, which returns its value and whether it has one.
func replace(text string, fill func(found) (string, bool)) string {
	return pattern.ReplaceAllStringFunc(text, func(whole string) string {
		parts := pattern.FindStringSubmatch(whole)
		if parts[1] != "" {
			return whole
		}
		fallback, hasFallback := strings.CutPrefix(parts[4], ":-")
		if value, known := fill(found{parts[2], parts[3], fallback, hasFallback}); known {
			return value
		}
		return whole
	})
}

// Uses is what some texts need.
type Uses struct {
	// Names has "room", "dir", "port", each "port.NAME", and [AgonesPort].
	Names map[string]bool
	Keys  map[string]Key
}

// Key is what is asked of a value in a room's config (lua/hosting/lib/configs.lua).
type Key struct {
	Required bool `json:"required,omitempty"`
	OneLine  bool `json:"one_line,omitempty"`
}

// NewUses returns those of some arguments or variables.
func NewUses(texts ...string) Uses {
	u := Uses{map[string]bool{}, map[string]Key{}}
	for _, text := range texts {
		u.add(text, false)
	}
	return u
}

// AddTemplate adds those of a file.
func (u Uses) AddTemplate(file []byte) { u.add(textOf(file), true) }

func (u Uses) add(text string, oneLine bool) {
	replace(text, func(f found) (string, bool) {
		if before := u.Keys[f.key]; f.key != "" {
			u.Keys[f.key] = Key{Required: before.Required || !f.hasFallback, OneLine: before.OneLine || oneLine}
		} else {
			u.Names[f.name] = true
		}
		return "", false
	})
}

// RequiredKey returns one of the keys that have no default, or "".
func (u Uses) RequiredKey() (first string) {
	for name, key := range u.Keys {
		if key.Required && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

func textOf(file []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // what is not valid is replaced
	return string(text)
}

// Values are those of one process.
type Values struct {
	// Named is by the names of [Uses].
	Named  map[string]string
	Config Config
}

// NewValues returns those of a process with a main port.
func NewValues(port int, room, dir string, config []byte) Values {
	return Values{map[string]string{"port": strconv.Itoa(port), "room": room, "dir": dir}, ReadConfig(config)}
}

// Fill fills an argument or a variable. What a value holds is never filled in turn.
func (v Values) Fill(text string) (string, error) { return v.fill(text, false) }

// FillTemplate fills a file, to which no value may add a line.
func (v Values) FillTemplate(file []byte) (string, error) { return v.fill(textOf(file), true) }

func (v Values) fill(text string, oneLine bool) (filled string, err error) {
	filled = replace(text, func(f found) (string, bool) {
		if f.key == "" {
			value, known := v.Named[f.name]
			return value, known
		}
		value, given := v.Config[f.key]
		switch kind := kindOf(value); {
		case !given && !f.hasFallback:
			err = fmt.Errorf("the room's config has no %s, which {config.%[1]s} needs", f.key)
		case kind == unusable || kind == lines && oneLine:
			err = fmt.Errorf("%s in the room's config holds a line break or a control character", f.key)
		}
		return cmp.Or(value, f.fallback), true
	})
	return filled, err
}

// Config has the values at the top of a room's config as text: a string's content, and any other JSON as it
// was written. One that is null or empty counts as left out.
type Config map[string]string

// ReadConfig takes anything but an object, or a string that holds one, for an empty config.
func ReadConfig(config []byte) Config {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(agentapi.HathoraConfig(config)), &fields)
	values := Config{}
	for key, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			var compact bytes.Buffer
			_ = json.Compact(&compact, raw) // it was just parsed
			text = compact.String()
		}
		if text != "" {
			values[key] = text
		}
	}
	return values
}

// The kinds of value (lua/hosting/lib/configs.lua).
const line, lines, unusable = "line", "lines", "unusable"

var endsLine = regexp.MustCompile(`[\x00-\x08\n-\x1f\x7f\x{85}\x{2028}\x{2029}]`)

func kindOf(value string) string {
	switch {
	case strings.Contains(value, "\x00"):
		return unusable
	case endsLine.MatchString(value):
		return lines
	}
	return line
}

// Kinds returns all that a script needs to know of the values.
func (c Config) Kinds() map[string]string {
	kinds := make(map[string]string, len(c))
	for key, value := range c {
		kinds[key] = kindOf(value)
	}
	return kinds
}
