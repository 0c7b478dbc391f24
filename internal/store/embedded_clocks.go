package store

import (
	"strings"

	"github.com/usher-rooms/usher/internal/store/journal"
)

// clocks holds back the writes that only say that time has passed: those of an unchanged beat and of
// a sweep that finds nothing. They go into the journal with the next other write, so the file is
// always the whole store as it was at some moment. A crash then looks like an outage since that
// moment, in which no room is removed (lua/rooms/lib/windows.lua).
//
// It has the latest value of each field or member, and so is never larger than the store.
type clocks map[clockKey]map[string]string

type clockKey struct{ command, key string }

func movesClock(command []string) bool {
	name, key := command[0], command[1]
	switch {
	case name == "HSET" && strings.HasSuffix(key, "}:meta"):
		for i := 2; i < len(command); i += 2 {
			if command[i] != "alive_until" && command[i] != "resumed_at" && command[i] != "sweep_at" {
				return false
			}
		}
		return true
	case name == "ZADD" && strings.HasSuffix(key, "}:fresh"):
		// An option such as XX would be in the place of the first score.
		return strings.Trim(command[2], "0123456789") == ""
	}
	return name == "HSET" && strings.HasSuffix(key, "}:beats")
}

// absorb takes a script's writes if they all move clocks, and reports whether it did.
func (c clocks) absorb(written journal.Record) bool {
	for _, command := range written {
		if !movesClock(command) {
			return false
		}
	}
	for _, command := range written {
		key := clockKey{command[0], command[1]}
		values := c[key]
		if values == nil {
			values = map[string]string{}
			c[key] = values
		}
		for i := 2; i < len(command); i += 2 {
			field, value := key.ordered(command[i], command[i+1])
			values[field] = value
		}
	}
	return true
}

// take returns what was held back, and forgets it.
func (c clocks) take() (record journal.Record) {
	for key, values := range c {
		command := append(make([]string, 0, 2+2*len(values)), key.command, key.key)
		for field, value := range values {
			first, second := key.ordered(field, value)
			command = append(command, first, second)
		}
		record = append(record, command)
	}
	clear(c)
	return record
}

// ordered swaps a pair for ZADD, which takes the value before its name.
func (k clockKey) ordered(a, b string) (first, second string) {
	if k.command == "ZADD" {
		return b, a
	}
	return a, b
}
