package store

import (
	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/registry/api"
)

// JSON returns a value as the argument of a script. Lua reads a null as a value, so leave fields out instead.
func JSON(value any) string {
	text, err := json.MarshalWithOption(value, json.DisableHTMLEscape())
	if err != nil {
		panic(err) // arguments are plain data
	}
	return string(text)
}

// Decode reads an item that is JSON.
func (r Reply) Decode(i int, into any) error {
	if err := json.Unmarshal([]byte(r.String(i)), into); err != nil {
		return api.ErrInternal.Errorf("a stored record cannot be read: %v", err)
	}
	return nil
}
