package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

var errEmpty = errors.New("it is empty; give a value or leave the flag out")

// parsedFlag defines a flag that leaves its target alone unless it is given.
func parsedFlag[T any](flags *pflag.FlagSet, target *T, name, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) (err error) {
		*target, err = parse(text)
		return err
	})
}

// optionalFlag is [parsedFlag] for a target that is nil by default.
func optionalFlag[T any](flags *pflag.FlagSet, target **T, name, usage string, parse func(string) (T, error)) {
	parsedFlag(flags, target, name, usage, func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	})
}

// switchFlag defines a boolean flag whose target is nil unless it is given.
func switchFlag(flags *pflag.FlagSet, target **bool, name, usage string) {
	flags.BoolFunc(name, usage, func(text string) error {
		on, err := strconv.ParseBool(text)
		*target = &on
		return err
	})
}

// choiceFlag refuses a misspelt value here, and not after a long upload.
func choiceFlag[T ~string](flags *pflag.FlagSet, target *T, name, usage string, allowed ...T) {
	parsedFlag(flags, target, name, usage, func(text string) (T, error) { return T(text), limits.OneOf(T(text), allowed...) })
}

// filterFlag defines a flag that narrows something. It refuses "", also in its variable, or
// else a shell variable that was never set would widen the command to everything.
func filterFlag[T ~string](flags *pflag.FlagSet, target *T, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		if isBlank(text) {
			return errEmpty
		}
		*target = T(text)
		return nil
	})
	narrows(flags, name)
}

// positiveFlag is [filterFlag] for a number, where 0 would mean any.
func positiveFlag(flags *pflag.FlagSet, target *int, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		if *target, err = strconv.Atoi(text); err != nil || *target < 1 {
			return errors.New("it is not a whole number above 0")
		}
		return nil
	})
	narrows(flags, name)
}

// listFlag defines a flag that may be repeated.
func listFlag(flags *pflag.FlagSet, target *[]string, name, usage string) {
	parsedFlag(flags, target, name, usage, func(text string) ([]string, error) {
		if isBlank(text) {
			return nil, errEmpty
		}
		return append(*target, text), nil
	})
}

// pairsFlag defines a flag for any number of KEY=VALUE, which fill the map that is returned.
func pairsFlag(flags *pflag.FlagSet, name, usage string) map[string]string {
	pairs := map[string]string{}
	flags.Func(name, usage, func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("it is not KEY=VALUE")
		}
		pairs[key] = value
		return nil
	})
	return pairs
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, errors.New("it is not a whole number of 0 or more")
	}
	return n, nil
}

func parseMS(text string) (int64, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d%time.Millisecond != 0 {
		return 0, errors.New("it is not a duration in whole milliseconds, such as 500ms, 30s or 2h")
	}
	return d.Milliseconds(), nil
}

func formatMS(ms int64) string {
	return (time.Duration(ms) * time.Millisecond).String()
}

// roomID is a room as the command line names it.
type roomID struct{ fleet, name string }

func (id roomID) String() string { return id.fleet + "/" + id.name }

func parseRoomID(text string) (roomID, error) {
	fleet, name, err := splitID(text, "FLEET/NAME")
	return roomID{fleet, name}, err
}

// splitID reads the name of something in a fleet. form is how the help writes it.
func splitID(text, form string) (fleet, name string, err error) {
	fleet, name, _ = strings.Cut(text, "/")
	if fleet == "" || name == "" {
		return "", "", usagef("%s is not %s", limits.Quote(text), form)
	}
	return fleet, name, nil
}
