package store

import (
	"strconv"

	"github.com/usher-rooms/usher/registry/api"
)

// Reply is a list that a script returned.
type Reply []any

// String returns an item as text, or "" when there is none.
func (r Reply) String(i int) string {
	if i >= len(r) {
		return ""
	}
	if n, ok := r[i].(int64); ok {
		return strconv.FormatInt(n, 10)
	}
	text, _ := r[i].(string)
	return text
}

// Int returns an item as a number, or 0 when it is none.
func (r Reply) Int(i int) int64 {
	if i < len(r) {
		if n, ok := r[i].(int64); ok {
			return n
		}
	}
	n, _ := strconv.ParseInt(r.String(i), 10, 64)
	return n
}

// List returns an item that is a list.
func (r Reply) List(i int) Reply {
	list, _ := r[i].([]any)
	return list
}

// Pairs reads a list of names and values in turn.
func (r Reply) Pairs() map[string]string {
	pairs := make(map[string]string, len(r)/2)
	for i := 0; i+1 < len(r); i += 2 {
		pairs[r.String(i)] = r.String(i + 1)
	}
	return pairs
}

// Outcome reads a reply that starts with "ok", and returns the rest; or with an
// error code and its message, and returns them as an error.
func (r Reply) Outcome() (Reply, error) {
	if code := r.String(0); code != "ok" {
		return nil, &api.Error{Code: api.Code(code), Message: r.String(1)}
	}
	return r[1:], nil
}
