package lenient

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Reader is a struct for a field that has several forms. With an error, Read returns the path to the value that caused it.
type Reader interface {
	Read(v Value) (path string, err error)
}

// Decode reads the value into what target points to, as the function [Decode] would.
func (v Value) Decode(target any) (path string, err error) {
	return decode(v, reflect.ValueOf(target).Elem())
}

// JSONText reads a query's parameter that holds JSON into what target points to.
func JSONText(name, text string, target any) error {
	value, err := new(Doc).Parse([]byte(text))
	if err != nil {
		return limits.Field(name, errors.New(limits.Quote(text)+" is not JSON"))
	}
	path, err := value.Decode(target)
	return limits.Field(name+path, err)
}

// Scalars takes one string, number or boolean, or a list of them with any empty slots.
type Scalars struct{ Items []Scalar }

// Read makes Scalars a [Reader].
func (s *Scalars) Read(v Value) (path string, err error) {
	items := []Value{v}
	if v.kind() == kindArray || v.empty() {
		items = v.all()
	}
	if len(items) > mostEntries {
		return "", fmt.Errorf("has more than %d entries", mostEntries)
	}
	for i, item := range items {
		text, err := item.Text()
		switch {
		case err != nil && v.kind() == kindArray:
			return "[" + strconv.Itoa(i) + "]", err
		case err != nil:
			return "", err
		case len(text) > 0:
			s.Items = append(s.Items, Scalar{string(text), item.Respelled()})
		}
	}
	return "", nil
}
