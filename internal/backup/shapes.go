package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/limits"
)

// The separators of lua/lib/text.lua.
const (
	field = "\x1f"
	item  = "\x1e"
	part  = "\x1d"
)

// check checks a text.
type check = func(string) error

func matching(what, pattern string) check {
	compiled := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(text string) error {
		if !compiled.MatchString(text) {
			return fmt.Errorf("%s is not %s", limits.Quote(text), what)
		}
		return nil
	}
}

var (
	isTime  = matching("a time", `[1-9]\d{12}`)
	isWhole = matching("a whole number", `0|[1-9]\d{0,12}`)
	isCount = matching("a count", `0|[1-9]\d{0,8}`)
	isWord  = matching("a word", `[!-}]{1,200}`)
	isPlain = matching("plain text", `[^\x00-\x1f]*`)
	isFlag  = among("", "1")
)

func anyText(string) error { return nil }

func isJSON(text string) error { return ensure(json.Valid([]byte(text)), "is not JSON") }

func ensure(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}

func orEmpty(c check) check { return func(text string) error { return limits.Optional(c, text) } }

func among(allowed ...string) check {
	return func(text string) error {
		if !slices.Contains(allowed, text) {
			return fmt.Errorf("%s is not one of %q", limits.Quote(text), allowed)
		}
		return nil
	}
}

func within(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// inTurn checks that there is one value for each check, and that it passes.
func inTurn(values []string, checks ...check) error {
	if len(values) != len(checks) {
		return fmt.Errorf("has %d values, and not %d", len(values), len(checks))
	}
	for i, c := range checks {
		if err := c(values[i]); err != nil {
			return fmt.Errorf("value %d: %w", i+1, err)
		}
	}
	return nil
}

// joined checks values with a separator between them.
func joined(separator string, checks ...check) check {
	return func(text string) error { return inTurn(strings.SplitN(text, separator, len(checks)+1), checks...) }
}

// listOf checks up to most items, of which each is followed by the separator.
func listOf(most int, each check) check {
	return func(text string) error {
		if text != "" && !strings.HasSuffix(text, item) || strings.Count(text, item) > most {
			return fmt.Errorf("is not a list of up to %d items", most)
		}
		for one := range strings.SplitAfterSeq(text, item) {
			if one, whole := strings.CutSuffix(one, item); whole {
				if err := each(one); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// shape checks a decoded value. Records are not read into structs, which would forgive what Lua does
// not: a null, a key in another case, a missing number.
type shape = func(any) error

func text(c check) shape {
	return func(value any) error {
		if s, ok := value.(string); ok {
			return c(s)
		}
		return errors.New("is not text")
	}
}

func numberIn(least, most float64, whole bool) shape {
	return func(value any) error {
		n, ok := value.(float64)
		return ensure(ok && n >= least && n <= most && (!whole || n == math.Trunc(n)), "is not a number in its range")
	}
}

var (
	aTime    = numberIn(1e12, 1e13-1, true)
	aCount   = numberIn(0, 1e13-1, true)
	aVersion = numberIn(0, 999_999_999, true)
	anAmount = numberIn(0, 1e13, false)
	aText    = text(anyText)
	aName    = text(limits.CheckName)
	aScope   = text(orEmpty(limits.CheckName))
)

func aBool(value any) error {
	_, ok := value.(bool)
	return ensure(ok, "is not true or false")
}

// table is a decoded object.
type table map[string]any

func (t table) has(name string) bool { return t[name] != nil }

func (t table) text(name string) string {
	s, _ := t[name].(string)
	return s
}

func (t table) table(name string) table {
	inner, _ := t[name].(map[string]any)
	return inner
}

// asTable also takes an empty list, which is how the embedded store writes an empty table.
func asTable(value any) (table, error) {
	t, ok := value.(map[string]any)
	list, isList := value.([]any)
	return t, ensure(ok || isList && len(list) == 0, "is not an object")
}

func mapOf(key check, each shape) shape {
	return func(value any) error {
		t, err := asTable(value)
		for name, inner := range t {
			if err == nil {
				err = key(name)
			}
			if err == nil {
				err = within(limits.Quote(name), each(inner))
			}
		}
		return err
	}
}

// object has the shape of each field of a record. A name that ends in "?" may be left out.
type object map[string]shape

func (o object) check(value any) error {
	t, err := asTable(value)
	if err != nil {
		return err
	}
	for name, each := range o {
		name, optional := strings.CutSuffix(name, "?")
		if inner, found := t[name]; found || !optional {
			if err := each(inner); err != nil {
				return within(name, err)
			}
		}
	}
	for name, inner := range t {
		// Go would take "Port" for "port". Other fields pass, for no rule here reads them.
		if o[name] == nil && o[name+"?"] == nil && (!lowerCase.MatchString(name) || !isShallow(inner, 4)) {
			return fmt.Errorf("%s is not a field", limits.Quote(name))
		}
	}
	return nil
}

func isShallow(value any, depth int) bool {
	list, _ := value.([]any)
	t, _ := value.(map[string]any)
	for _, inner := range t {
		list = append(list, inner)
	}
	return value != nil && depth > 0 && !slices.ContainsFunc(list, func(inner any) bool { return !isShallow(inner, depth-1) })
}

var (
	lowerCase = regexp.MustCompile(`^[a-z0-9_]+$`)
	// No script writes half a character as an escape, and Redis's cjson fails on one that stands alone.
	surrogate = regexp.MustCompile(`(^|[^\\])(\\\\)*\\u[dD][89a-fA-F]`)
)

// read decodes and checks a record.
func (o object) read(stored string) (table, error) {
	var value any
	if err := json.Unmarshal([]byte(stored), &value); err != nil || strings.Contains(stored, `\u`) && surrogate.MatchString(stored) {
		return nil, errors.New("is not JSON")
	}
	t, _ := asTable(value)
	return t, o.check(value)
}

func (o object) checkText(stored string) error {
	_, err := o.read(stored)
	return err
}
