package lenient

import (
	"reflect"
	"strings"
	"sync"
)

// structShape is what decoding needs to know of a struct type.
type structShape struct {
	names    []string
	fields   []fieldShape
	nulls    []int
	scoped   bool
	isReader bool
}

// fieldShape has a field's place, and the two parts of its lenient tag.
type fieldShape struct {
	index        []int
	rule, unless string
	isFlag       bool
}

var shapes sync.Map

func shapeOf(t reflect.Type) *structShape {
	if known, ok := shapes.Load(t); ok {
		return known.(*structShape)
	}
	shape := &structShape{isReader: reflect.PointerTo(t).Implements(reflect.TypeFor[Reader]())}
	for _, field := range reflect.VisibleFields(t) {
		rule, unless, _ := strings.Cut(field.Tag.Get("lenient"), ",unless=")
		if rule == "nulls" {
			shape.nulls = field.Index
		} else if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			isFlag := rule == "flag" || field.Type == reflect.TypeFor[bool]() || field.Type == reflect.TypeFor[*bool]()
			shape.names, shape.fields = append(shape.names, name), append(shape.fields, fieldShape{field.Index, rule, unless, isFlag})
			shape.scoped = shape.scoped || rule == "scope"
		}
	}
	shapes.Store(t, shape)
	return shape
}

func (s *structShape) match(key Value) int {
	i := key.Match(s.names)
	for at := 0; i < 0 && at < len(s.names); at++ {
		if s.fields[at].isFlag && key.MeansFlag(s.names[at]) {
			i = at
		}
	}
	return i
}
