package lenient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

var docs = sync.Pool{New: func() any { return new(Doc) }}

// Decode reads a body into the struct that target points to, by its json tags.
// An empty body is an empty object, and an unknown field is refused by name.
//
// A json.RawMessage is taken as it was written. A field's lenient tag may be:
//
//   - "nulls", on a []string that receives the names of the fields that were null.
//   - "scope", on a field that means all when it is left out. Null, 0 and blank text are then refused.
//     With "scope,unless=NAME" they count as left out while the narrower field NAME is set.
//   - "deadline", on a duration in which 0 could mean none or now, and is refused.
//   - "omitzero", on a pointer to a number in which 0 counts as left out.
//   - "flag", on a [Reader] that may be a boolean, and so have a boolean's prefix.
func Decode(body []byte, target any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	doc := docs.Get().(*Doc)
	defer docs.Put(doc)
	defer doc.Release()
	top, err := doc.Parse(body)
	if err != nil {
		return err
	}
	if path, err := decode(top, reflect.ValueOf(target).Elem()); err != nil {
		if path == "" {
			path = "body"
		}
		return limits.Field(strings.TrimPrefix(path, "."), err)
	}
	return nil
}

// Text reads the value of a query's parameter into what target points to, as [Decode] would a field of that name.
func Text(name, text string, target any) error {
	into := reflect.ValueOf(target).Elem()
	if into.Type() == reflect.TypeFor[string]() {
		into.SetString(text)
		return nil
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	value, err := new(Doc).Parse(quoted)
	if err == nil && !value.LeftOut() {
		_, err = decodeField(name, value, into)
	}
	return limits.Field(name, err)
}

// decodeField rounds a duration that is kept in whole ms, since an engine's clocks are floats.
func decodeField(name string, v Value, into reflect.Value) (path string, err error) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if !into.CanInt() || !strings.HasSuffix(name, "_ms") {
		return decode(v, into)
	}
	ms, err := v.Milliseconds()
	into.SetInt(ms)
	return "", err
}

// Scalar takes a string, number or boolean as it was written, and what [Value.Respelled] makes of it.
type Scalar struct{ Text, Respelled string }

var rawType, scalarType = reflect.TypeFor[json.RawMessage](), reflect.TypeFor[Scalar]()

// decode returns, with an error, the path from v to the value that caused it.
func decode(v Value, into reflect.Value) (path string, err error) {
	if into.Type() == scalarType {
		text, err := v.Text()
		into.Set(reflect.ValueOf(Scalar{string(text), v.Respelled()}))
		return "", err
	} else if into.Type() == timeType {
		return "", decodeTime(v, into)
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decode(v, into.Elem())
	case reflect.Struct:
		return decodeStruct(v, into)
	case reflect.Map:
		return decodeMap(v, into)
	case reflect.Slice:
		if into.Type() != rawType {
			return decodeList(v, into)
		}
		raw, err := v.Compact()
		into.SetBytes(raw)
		return "", err
	case reflect.String:
		if values := enums[into.Type()]; values != nil {
			value, err := v.Enum(values)
			into.SetString(value)
			return "", err
		}
		text, err := v.ID()
		into.SetString(string(text))
		return "", err
	case reflect.Bool:
		b, err := v.Bool()
		into.SetBool(b)
		return "", err
	case reflect.Float64:
		n, err := v.Float()
		into.SetFloat(n)
		return "", err
	case reflect.Int, reflect.Int64:
		n, err := v.Int(math.MinInt64, math.MaxInt64)
		if err != nil || into.OverflowInt(n) {
			return "", fmt.Errorf("%v is not a whole number", v)
		}
		into.SetInt(n)
		return "", nil
	}
	panic("lenient: cannot decode into " + into.Type().String())
}

// mostEntries is far above every field's own limit, which is checked only once it has been built.
const mostEntries = 100_000

// entries counts those of a list or an object.
func entries(v Value) (count int, err error) {
	for range v.Items() {
		count++
	}
	for range v.Fields() {
		count++
	}
	if count > mostEntries {
		return 0, fmt.Errorf("has %d entries, which is far more than it may", count)
	}
	return count, nil
}

// decodeList passes over the empty slots in a list of objects.
func decodeList(v Value, into reflect.Value) (string, error) {
	count, err := entries(v)
	if err := cmp.Or(v.WantList(), err); err != nil {
		return "", err
	}
	into.Set(reflect.MakeSlice(into.Type(), count, count))
	filled := 0
	for i, item := range v.Items() {
		if into.Type().Elem().Kind() == reflect.Struct && item.IsEmptySlot() {
			continue
		}
		if path, err := decode(item, into.Index(filled)); err != nil {
			return "[" + strconv.Itoa(i) + "]" + path, err
		}
		filled++
	}
	into.SetLen(filled)
	return "", nil
}

// decodeMap leaves keys as they are, and keeps a number or boolean in a map of strings as its text.
func decodeMap(v Value, into reflect.Value) (path string, err error) {
	count, err := entries(v)
	if err != nil {
		return "", err
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), count))
	err = v.Entries(func(key, value Value) error {
		name, err := key.ID()
		if err != nil || value.Null() {
			return err
		}
		if into.Len() == mostEntries {
			return fmt.Errorf("has more than %d entries", mostEntries)
		}
		at, item := reflect.ValueOf(string(name)), reflect.New(into.Type().Elem()).Elem()
		if item.Kind() == reflect.String {
			var text []byte
			text, err = value.Text()
			item.SetString(string(text))
		} else {
			path, err = decode(value, item)
		}
		if earlier := into.MapIndex(at); err == nil && earlier.IsValid() && !reflect.DeepEqual(earlier.Interface(), item.Interface()) {
			err = ErrTwice
		}
		if err != nil {
			path = "[" + key.String() + "]" + path
		}
		into.SetMapIndex(at, item)
		return err
	})
	return path, err
}

var errZeroDeadline = errors.New("0 could mean no deadline or at once; leave it out or send null for none, or send 1 for at once")

func decodeStruct(v Value, into reflect.Value) (path string, err error) {
	shape := shapeOf(into.Type())
	if shape.isReader {
		return into.Addr().Interface().(Reader).Read(v)
	} else if shape.scoped && v.LeftOut() {
		return "", ErrEmptyScope
	}
	var emptyScopes []int
	var space [24]Value
	given := append(space[:0], make([]Value, len(shape.names))...)
	for key, value := range v.Fields() {
		i := shape.match(key)
		if i < 0 {
			return "", fmt.Errorf("%v is not a known field; the fields are %s", key, strings.Join(shape.names, ", "))
		}
		name, rule, field := shape.names[i], shape.fields[i].rule, into.FieldByIndex(shape.fields[i].index)
		switch {
		case given[i].Disagrees(value):
			err = ErrTwice
		case rule == "scope":
			var empty bool
			if empty, err = decodeScope(value, field); empty {
				emptyScopes = append(emptyScopes, i)
			}
		case value.Null() && shape.nulls != nil:
			nulls := into.FieldByIndex(shape.nulls)
			nulls.Set(reflect.Append(nulls, reflect.ValueOf(name)))
		case value.LeftOut(), rule == "omitzero" && value.meansZero():
		case rule == "deadline" && value.meansZero():
			err = errZeroDeadline
		default:
			path, err = decodeField(name, value, field)
		}
		if given[i] = value; err != nil {
			return "." + name + path, err
		}
	}
	if err := v.WantObject(); err != nil {
		return "", err
	}
	return shape.checkEmptyScopes(emptyScopes, into)
}
