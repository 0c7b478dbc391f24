package lenient

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
)

// ErrEmptyScope is the error for a filter that was sent empty, as a variable that is not set leaves it.
var ErrEmptyScope = errors.New("is empty, which could mean all or a value that went missing; name one, or leave it out to mean all")

// blank reports whether the value is null, or text with nothing but white space.
func (v Value) blank() bool {
	if v.kind() != kindString && v.kind() != kindEscaped {
		return v.Null()
	}
	return len(bytes.TrimSpace(v.unquoted())) == 0
}

// decodeScope reads a field that narrows a request, and reports whether it was empty.
func decodeScope(v Value, into reflect.Value) (empty bool, err error) {
	if v.blank() {
		return true, nil
	}
	read := reflect.New(into.Type()).Elem()
	if _, err := decode(v, read); err != nil || read.IsZero() {
		return err == nil, err
	}
	if !into.IsZero() && !into.Equal(read) {
		return false, errors.New("has one value in the query and another in the body; send one of the two")
	}
	into.Set(read)
	return false, nil
}

// checkEmptyScopes refuses the first of some empty fields that a narrower one does not make moot.
func (s *structShape) checkEmptyScopes(empty []int, of reflect.Value) (path string, err error) {
	for _, i := range empty {
		narrower := slices.Index(s.names, s.fields[i].unless)
		if narrower < 0 || of.FieldByIndex(s.fields[narrower].index).IsZero() {
			return "." + s.names[i], ErrEmptyScope
		}
	}
	return "", nil
}
