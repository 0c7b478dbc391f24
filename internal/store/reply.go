package store

import (
	"errors"
	"reflect"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/goccy/go-json"
)

// Entry is one of a stream.
type Entry struct {
	ID string
	// Values are names and values in turn.
	Values []string
}

// Fields returns the entry's values by name.
func (e Entry) Fields() map[string]string {
	fields := make(map[string]string, len(e.Values)/2)
	for i := 0; i+1 < len(e.Values); i += 2 {
		fields[e.Values[i]] = e.Values[i+1]
	}
	return fields
}

// Decode reads a reply, or returns its refusal. The reply must have each field of R that is no pointer,
// and no other. Names match less their underscores, and text becomes a struct or a list as JSON.
func (script Script[R]) Decode(list List) (reply R, err error) {
	values, err := list.Outcome()
	if err != nil {
		return reply, err
	}
	var fields []any
	if len(values) != 1 || values.Scan(&fields) != nil {
		// An outcome that layout 1 kept under an Idempotency-Key has its values in the order of R's fields.
		for i, field := range reflect.VisibleFields(reflect.TypeFor[R]()) {
			if i < len(values) {
				fields = append(fields, field.Name, values[i])
			}
		}
	}
	if err := decode(fields, &reply); err != nil {
		return reply, misshapen(script.list.name, err)
	}
	return reply, nil
}

func decode(value, into any) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: into, DecodeHook: mapstructure.DecodeHookFuncValue(fromRedis),
		ErrorUnused: true, ErrorUnset: true, AllowUnsetPointer: true, Squash: true,
	})
	if err != nil {
		return err
	}
	return decoder.Decode(value)
}

// fromRedis gives a value the form of its target, for which Redis has only lists, text and numbers.
func fromRedis(from, to reflect.Value) (any, error) {
	switch value, kind := from.Interface(), to.Kind(); value := value.(type) {
	case int64:
		if kind == reflect.Bool {
			return value != 0, nil
		}
	case string:
		if kind == reflect.Struct || kind == reflect.Slice {
			target := reflect.New(to.Type())
			err := json.Unmarshal([]byte(value), target.Interface())
			return target.Elem().Interface(), err
		}
	case []any:
		if to.Type() == reflect.TypeFor[Entry]() {
			var entry Entry
			err := List(value).Scan(&entry.ID, &entry.Values)
			return entry, err
		} else if kind == reflect.Struct || kind == reflect.Map {
			return byName(value, kind == reflect.Struct)
		}
	}
	return from.Interface(), nil
}

func byName(pairs List, isStruct bool) (map[string]any, error) {
	fields := make(map[string]any, len(pairs)/2)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		name, isText := pairs[0].(string)
		if !isText || len(pairs) == 1 {
			return nil, errors.New("a list is not names and values in turn")
		}
		if isStruct {
			name = strings.ReplaceAll(name, "_", "")
		}
		fields[name] = pairs[1]
	}
	return fields, nil
}
