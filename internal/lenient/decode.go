package lenient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/internal/limits"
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

var rawType = reflect.TypeFor[json.RawMessage]()

// decode returns, with an error, the path from v to the value that caused it.
func decode(v Value, into reflect.Value) (path string, err error) {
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

func decodeList(v Value, into reflect.Value) (string, error) {
	count, err := entries(v)
	if err := cmp.Or(v.WantList(), err); err != nil {
		return "", err
	}
	into.Set(reflect.MakeSlice(into.Type(), count, count))
	for i, item := range v.Items() {
		if path, err := decode(item, into.Index(i)); err != nil {
			return "[" + strconv.Itoa(i) + "]" + path, err
		}
	}
	return "", nil
}

// decodeMap leaves keys as they are, and keeps a number or boolean in a map of strings as its text.
func decodeMap(v Value, into reflect.Value) (string, error) {
	count, err := entries(v)
	if err := cmp.Or(v.WantObject(), err); err != nil {
		return "", err
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), count))
	for key, value := range v.Fields() {
		name, err := key.Text()
		if err != nil {
			return "", err
		}
		item, path := reflect.New(into.Type().Elem()).Elem(), ""
		switch {
		case value.Null():
			continue
		case item.Kind() == reflect.String:
			var text []byte
			text, err = value.Text()
			item.SetString(string(text))
		default:
			path, err = decode(value, item)
		}
		if err != nil {
			return "[" + key.String() + "]" + path, err
		}
		into.SetMapIndex(reflect.ValueOf(string(name)), item)
	}
	return "", nil
}

func decodeStruct(v Value, into reflect.Value) (path string, err error) {
	shape := shapeOf(into.Type())
	if shape.scoped && v.LeftOut() {
		return "", ErrEmptyScope
	}
	var emptyScopes []int
	for key, value := range v.Fields() {
		i := key.Match(shape.names)
		if i < 0 {
			return "", fmt.Errorf("%v is not a known field; the fields are %s", key, strings.Join(shape.names, ", "))
		}
		switch field := &shape.fields[i]; {
		case field.rule == "scope":
			var empty bool
			if empty, err = decodeScope(value, into.FieldByIndex(field.index)); empty {
				emptyScopes = append(emptyScopes, i)
			}
		case value.Null() && shape.nulls != nil:
			nulls := into.FieldByIndex(shape.nulls)
			nulls.Set(reflect.Append(nulls, reflect.ValueOf(shape.names[i])))
		case !value.LeftOut():
			path, err = decode(value, into.FieldByIndex(field.index))
		}
		if err != nil {
			return "." + shape.names[i] + path, err
		}
	}
	if err := v.WantObject(); err != nil {
		return "", err
	}
	return shape.checkEmptyScopes(emptyScopes, into)
}

type structShape struct {
	names  []string
	fields []fieldShape
	nulls  []int
	scoped bool
}

// fieldShape has a field's place, and the two parts of its lenient tag.
type fieldShape struct {
	index        []int
	rule, unless string
}

var shapes sync.Map

func shapeOf(t reflect.Type) *structShape {
	if known, ok := shapes.Load(t); ok {
		return known.(*structShape)
	}
	shape := new(structShape)
	for _, field := range reflect.VisibleFields(t) {
		rule, unless, _ := strings.Cut(field.Tag.Get("lenient"), ",unless=")
		if rule == "nulls" {
			shape.nulls = field.Index
		} else if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			shape.names, shape.fields = append(shape.names, name), append(shape.fields, fieldShape{field.Index, rule, unless})
			shape.scoped = shape.scoped || rule == "scope"
		}
	}
	shapes.Store(t, shape)
	return shape
}
