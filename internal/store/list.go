package store

import (
	"fmt"

	"github.com/usher-rooms/usher/registry/api"
)

// List is a reply as Redis gave it.
type List []any

func misshapen(what string, cause error) error {
	return api.ErrInternal.Errorf("the reply of %s cannot be read: %v", what, cause)
}

// Scan reads the first items into targets: *string, *int64, *[]string, *[]any or *List. An item that
// is missing or of another type is an error.
func (l List) Scan(targets ...any) error {
	for i, target := range targets {
		if i >= len(l) || !assign(l[i], target) {
			return misshapen("a script", fmt.Errorf("item %d is missing or has another type", i+1))
		}
	}
	return nil
}

func assign(item, target any) (ok bool) {
	switch target := target.(type) {
	case *string:
		*target, ok = item.(string)
	case *int64:
		*target, ok = item.(int64)
	case *[]any:
		*target, ok = item.([]any)
	case *List:
		*target, ok = item.([]any)
	case *[]string:
		var items []any
		items, ok = item.([]any)
		*target = make([]string, len(items))
		for i := 0; ok && i < len(items); i++ {
			(*target)[i], ok = items[i].(string)
		}
	}
	return ok
}

// Word returns the text with which a reply starts, or "".
func (l List) Word() (word string) {
	if len(l) > 0 {
		word, _ = l[0].(string)
	}
	return word
}

// Outcome returns the rest of a reply that starts with "ok". Any other is an error's code and its message.
func (l List) Outcome() (List, error) {
	if l.Word() == "ok" {
		return l[1:], nil
	}
	var code, message string
	if err := l.Scan(&code, &message); err != nil {
		return nil, err
	}
	return nil, &api.Error{Code: api.Code(code), Message: message}
}
