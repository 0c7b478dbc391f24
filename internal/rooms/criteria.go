package rooms

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// An index covers so many keys, and a search so many combinations of values and teams. Other keys are checked room by room.
	indexedKeys, combinations = 8, 32
	// largestEnd is as in lua/seats/lib/conditions.lua.
	largestEnd = 1e300
)

// criteria is what a search asks beside attributes and regions. Keys and values are as a room's record has them.
type criteria struct {
	Teams       []string    `json:"teams,omitempty"`
	AllowClosed bool        `json:"allow_closed,omitempty"`
	Exclusive   bool        `json:"exclusive,omitempty"`
	Where       []condition `json:"where,omitempty"`

	// Shape names the index that serves the search. Values has each combination of values for its keys, and Range is
	// the condition on its range.
	Shape  *shape     `json:"shape,omitempty"`
	Values [][]string `json:"values,omitempty"`
	Range  *condition `json:"range,omitempty"`
}

// condition is one of lua/seats/lib/conditions.lua.
type condition struct {
	Key    string   `json:"key"`
	GTE    *float64 `json:"gte,omitempty"`
	LTE    *float64 `json:"lte,omitempty"`
	AnyOf  string   `json:"any_of,omitempty"`
	NoneOf string   `json:"none_of,omitempty"`
}

func (c *condition) hasMiddle() bool { return c.GTE != nil && c.LTE != nil }

// shape is what the queries that share an index have in common (lua/seats/lib/query_index.lua).
type shape struct {
	Name       string   `json:"name"`
	Keys       []string `json:"keys,omitempty"`
	Range      string   `json:"range,omitempty"`
	HasMiddle  bool     `json:"has_middle,omitempty"`
	ByRegion   bool     `json:"by_region,omitempty"`
	ByTeam     bool     `json:"by_team,omitempty"`
	AnyVersion bool     `json:"any_version,omitempty"`
}

func checkVersion(version int, anyVersion bool) error {
	if anyVersion && version != 0 {
		return limits.Field("version", errors.New("is both a number and any; send one of the two"))
	}
	return limits.Field("version", limits.CheckVersion(version))
}

// criteriaOf returns nil for a request that has none.
func criteriaOf(request *api.ReservationRequest, attributes []record.Attribute, byRegion bool) (*criteria, error) {
	searches := len(request.Where)+len(request.Team) > 0 || request.AnyVersion
	if !searches && !request.AllowClosed && !request.Exclusive {
		return nil, nil
	}
	where, err := conditionsOf(request.Where)
	if request.AllowClosed && request.Room == "" {
		err = limits.Field("allow_closed", errors.New("goes only with room, since a search finds no closed room"))
	} else if len(request.Team) > limits.Teams {
		err = limits.Field("team", fmt.Errorf("names more than %d teams", limits.Teams))
	}
	for _, team := range request.Team {
		err = cmp.Or(err, limits.Field("team", limits.CheckName(team)))
	}
	c := &criteria{Teams: request.Team, AllowClosed: request.AllowClosed, Exclusive: request.Exclusive}
	if err != nil || !searches || request.Room != "" {
		return c, err
	}
	c.Where, c.Shape = where, &shape{ByRegion: byRegion, ByTeam: len(c.Teams) > 0, AnyVersion: request.AnyVersion}
	c.chooseRange()
	c.chooseKeys(request.Where, attributes)
	c.Shape.Name = strconv.FormatUint(xxh3.HashString(store.JSON(c.Shape)), 36)
	return c, nil
}

// conditionsOf returns them in order of key.
func conditionsOf(where map[string]api.Condition) ([]condition, error) {
	if len(where) > limits.Attributes {
		return nil, limits.Field("where", fmt.Errorf("names more than %d attributes", limits.Attributes))
	}
	var list []condition
	for _, key := range slices.Sorted(maps.Keys(where)) {
		c := where[key]
		if err := cmp.Or(limits.CheckID(key), checkCondition(c)); err != nil {
			return nil, limits.Field("where["+limits.Quote(key)+"]", err)
		}
		list = append(list, condition{key, c.GTE, c.LTE, record.HashesOf(key, c.In), record.HashesOf(key, c.Not)})
	}
	return list, nil
}

func checkCondition(c api.Condition) error {
	isRange := c.GTE != nil || c.LTE != nil
	isNumber := func(end *float64) bool { return end == nil || math.Abs(*end) <= largestEnd }
	isLong := func(value string) bool { return len(value) > limits.AttributeBytes }
	switch {
	case !isRange && len(c.In)+len(c.Not) == 0:
		return errors.New("is empty; give it gte or lte, or a value for in or not, or leave it out")
	case isRange && len(c.In) > 0:
		return errors.New("has both in and a range; send one of the two")
	case !isNumber(c.GTE) || !isNumber(c.LTE):
		return fmt.Errorf("has an end that is not a number within ±%g", largestEnd)
	case c.GTE != nil && c.LTE != nil && *c.GTE > *c.LTE:
		return fmt.Errorf("gte (%v) is above lte (%v), so nothing could match", *c.GTE, *c.LTE)
	case max(len(c.In), len(c.Not)) > limits.Alternatives:
		return fmt.Errorf("lists more than %d values", limits.Alternatives)
	case slices.ContainsFunc(c.In, isLong):
		return fmt.Errorf("has a value of more than %d bytes", limits.AttributeBytes)
	}
	return nil
}

// chooseRange takes the first range that has both ends, or else the first.
func (c *criteria) chooseRange() {
	for i := range c.Where {
		one := &c.Where[i]
		if (one.GTE != nil || one.LTE != nil) && (c.Range == nil || one.hasMiddle() && !c.Range.hasMiddle()) {
			c.Range, c.Shape.Range, c.Shape.HasMiddle = one, one.Key, one.hasMiddle()
		}
	}
}

// chooseKeys takes those whose values the query lists, as far as the limits allow.
func (c *criteria) chooseKeys(where map[string]api.Condition, attributes []record.Attribute) {
	listed := map[string][]string{}
	for key, one := range where {
		listed[key] = one.In
	}
	for _, pair := range attributes {
		listed[pair.Key] = []string{pair.Value}
	}
	all := [][]string{nil}
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		values := listed[key]
		isWide := len(values) > 1 && len(all)*len(values)*max(1, len(c.Teams)) > combinations
		if len(values) == 0 || isWide || len(c.Shape.Keys) == indexedKeys || limits.CheckID(key) != nil {
			continue
		}
		var longer [][]string
		for _, combination := range all {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(combination), record.Escape(value)))
			}
		}
		c.Shape.Keys, c.Values, all = append(c.Shape.Keys, key), longer, longer
	}
}
