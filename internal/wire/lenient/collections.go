package lenient

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
)

// WantObject returns an error unless the value can be read with [Value.Fields].
func (v Value) WantObject() error {
	if v.kind() == kindObject || v.empty() {
		return nil
	}
	return fmt.Errorf("%v is not an object%s", v, v.textHint())
}

// Fields yields the keys and values of an object, and nothing for any other value.
func (v Value) Fields() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.kind() != kindObject {
			return
		}
		tokens := v.doc.tokens
		for at := v.at + 1; at < tokens[v.at].next; at = tokens[at+1].next {
			if !yield(Value{v.doc, at}, Value{v.doc, at + 1}) {
				return
			}
		}
	}
}

// WantList returns an error unless the value can be read with [Value.Items].
func (v Value) WantList() error {
	if v.kind() == kindArray || v.empty() || v.isLoneItem() {
		return nil
	}
	return fmt.Errorf("%v is not a list%s", v, v.textHint())
}

// A word cannot be several items joined, and a count could be the size of a list.
var word, count = regexp.MustCompile(`^[\w./:@-]+$`), regexp.MustCompile(`^[\d.]{1,7}$`)

// isLoneItem reports whether the value is plainly one item, as a PowerShell pipeline leaves a list of one.
func (v Value) isLoneItem() bool {
	if v.kind() == kindString {
		return word.Match(v.inner()) && !count.Match(v.inner())
	}
	name := v.Field("name")
	return !name.LeftOut() && name.kind() < kindArray
}

// Items yields the items of a list, and nothing for a value that is none.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.kind() != kindArray {
			_ = v.isLoneItem() && yield(0, v)
			return
		}
		tokens := v.doc.tokens
		for i, at := 0, v.at+1; at < tokens[v.at].next; i, at = i+1, tokens[at].next {
			if !yield(i, Value{v.doc, at}) {
				return
			}
		}
	}
}

// IsEmptySlot reports whether an item of a fixed array of objects was never filled: it is null, or has
// fields and all of them are zero.
func (v Value) IsEmptySlot() bool {
	return v.Null() || v.kind() == kindObject && !v.empty() && v.isZero()
}

func (v Value) isZero() bool {
	switch v.kind() {
	case kindObject:
		for _, value := range v.Fields() {
			if !value.isZero() {
				return false
			}
		}
	case kindArray:
		for _, item := range v.Items() {
			if !item.isZero() {
				return false
			}
		}
	default:
		set, err := v.Bool()
		return !set && err == nil
	}
	return true
}

// Entries calls take with each key and value of a map, and stops at an error. Beside an object, a map may
// be what a serialiser with no maps writes: a list of pairs, or the two lists "keys" and "values".
func (v Value) Entries(take func(key, value Value) error) error {
	if v.kind() == kindArray {
		return v.pairs(take)
	}
	if keys, values, found := v.twoLists(); found {
		return zip(keys, values, take)
	}
	for key, value := range v.Fields() {
		if err := take(key, value); err != nil {
			return err
		}
	}
	return v.WantObject()
}

// NamedEntries is [Value.Entries] for a map of objects, which may also be a list of them, each with its "name".
func (v Value) NamedEntries(take func(key, value Value) error) error {
	items := slices.DeleteFunc(v.all(), Value.IsEmptySlot)
	isUnnamed := func(item Value) bool { return item.Field("name").LeftOut() || !item.Field("value").Null() }
	if v.kind() != kindArray || slices.ContainsFunc(items, isUnnamed) {
		return v.Entries(take)
	}
	for _, item := range items {
		if err := takePair(item.Field("name"), item, take); err != nil {
			return err
		}
	}
	return nil
}

func (v Value) pairs(take func(key, value Value) error) error {
	for i, item := range v.Items() {
		if item.Null() {
			continue
		}
		key, value, found := item.pair()
		if !found {
			return fmt.Errorf(`a list is not an object, and its item %d is not a pair {"key": …, "value": …}`, i)
		}
		if err := takePair(key, value, take); err != nil {
			return err
		}
	}
	return nil
}

// PowerShell writes a pair's key under both of its names.
var pairFields = []string{"key", "name", "value"}

func (v Value) pair() (key, value Value, found bool) {
	if v.kind() == kindArray {
		items := v.all()
		if len(items) != 2 {
			return key, value, false
		}
		return items[0], items[1], true
	}
	for name, part := range v.Fields() {
		into := &key
		switch name.Match(pairFields) {
		case -1:
			return key, value, false
		case 2:
			into = &value
		}
		if into.Disagrees(part) {
			return key, value, false
		}
		*into = part
	}
	return key, value, key.doc != nil
}

// takePair passes over an empty slot.
func takePair(key, value Value, take func(key, value Value) error) error {
	switch {
	case key.LeftOut() && value.isZero():
		return nil
	case key.Null() || key.kind() >= kindArray:
		return fmt.Errorf("the key of a pair is %v, which is not text", key)
	}
	return take(key, value)
}

func (v Value) twoLists() (keys, values Value, found bool) {
	fields := 0
	for _, value := range v.Fields() {
		if fields++; fields > 2 || value.kind() != kindArray {
			return keys, values, false
		}
	}
	keys, values = v.Field("keys"), v.Field("values")
	return keys, values, !keys.Null() && !values.Null()
}

func zip(keyList, valueList Value, take func(key, value Value) error) error {
	keys, values := keyList.all(), valueList.all()
	if len(keys) != len(values) {
		return errors.New("has keys and values as two lists, and they differ in length")
	}
	for i, key := range keys {
		if err := takePair(key, values[i], take); err != nil {
			return err
		}
	}
	return nil
}

func (v Value) all() (items []Value) {
	for _, item := range v.Items() {
		items = append(items, item)
	}
	return items
}

// Filled returns a list less the empty slots that a fixed array has.
func Filled(list []string) []string {
	if !slices.Contains(list, "") {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return item == "" })
}
