package store

import (
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Fleet names a fleet in an environment. A [Script] checks it, and any other user of its keys must have.
type Fleet struct {
	Env, Name string
}

func (f Fleet) String() string { return f.Env + "/" + f.Name }

// ParseFleet is the reverse of [Fleet.String].
func ParseFleet(text string) Fleet {
	env, name, _ := strings.Cut(text, "/")
	return Fleet{env, name}
}

// Check checks both names.
func (f Fleet) Check() error {
	if err := limits.CheckName(f.Env); err != nil {
		return limits.Field("env", err)
	}
	return limits.Field("fleet", limits.CheckName(f.Name))
}

// CheckRoom checks a room's name too.
func (f Fleet) CheckRoom(name string) error {
	if err := f.Check(); err != nil {
		return err
	}
	return limits.Field("room", limits.CheckRoomName(name))
}

// prefix starts the fleet's keys. The braces put them all in one hash slot, and a name can hold
// neither a brace nor the slash that tells a fleet's tag from the global one.
func (f Fleet) prefix() string {
	if f == Global {
		return "usher:{global}:"
	}
	return "usher:{" + f.Env + "/" + f.Name + "}:"
}

// markKey never exists between scripts. A Cluster therefore refuses a script that names it for as long
// as its slot moves, and not halfway, when the script has emptied a key. [withMark] writes to it.
const markKey = "mark"

// appendKeys adds the number of keys and the keys, as EVAL takes them.
func appendKeys(args []any, fleet Fleet, names []string, marked bool) []any {
	prefix := fleet.prefix()
	if marked {
		names = append(slices.Clip(names), markKey)
	}
	// All keys are cut from one string, and go as pointers, which need no allocation of their own.
	var text strings.Builder
	text.Grow(len(names) * (len(prefix) + 12))
	keys := make([]string, len(names))
	args = append(args, len(names))
	for i, name := range names {
		from := text.Len()
		text.WriteString(prefix)
		text.WriteString(name)
		keys[i] = text.String()[from:]
		args = append(args, &keys[i])
	}
	return args
}
