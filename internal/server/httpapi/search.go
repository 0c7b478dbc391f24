package httpapi

import (
	"fmt"
	"math"

	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/registry/api"
)

// This file has the fields of a search that have several forms.

// createField is a boolean, or a description of the room.
type createField struct {
	wanted bool
	room   *api.NewRoom
}

func (c *createField) Read(v lenient.Value) (path string, err error) {
	if v.WantObject() == nil {
		c.wanted = true
		return v.Decode(&c.room)
	} else if c.wanted, err = v.Bool(); err != nil {
		return "", fmt.Errorf("%v is not true, false or an object", v)
	}
	return "", nil
}

// versionField is a number, or "any".
type versionField struct {
	number int
	isAny  bool
}

func (f *versionField) Read(v lenient.Value) (path string, err error) {
	if _, err := v.Enum([]string{"any"}); err == nil {
		f.isAny = true
		return "", nil
	}
	n, err := v.Int(math.MinInt32, math.MaxInt32)
	if f.number = int(n); err != nil {
		return "", fmt.Errorf(`%v is not a whole number or "any"`, v)
	}
	return "", nil
}
