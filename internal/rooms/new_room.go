package rooms

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// planOf returns the room that a reservation would make, or nil when it makes none.
func planOf(request *api.ReservationRequest) (*record.Plan, error) {
	if !request.Create && request.NewRoom == nil {
		return nil, nil
	}
	given := cmp.Or(request.NewRoom, new(api.NewRoom))
	// The next party that asks the same must find this room.
	attributes := map[string]string{}
	for key, condition := range request.Where {
		if value, found := valueFor(condition); found {
			attributes[key] = value
		}
	}
	maps.Copy(attributes, request.Attributes)
	maps.Copy(attributes, given.Attributes)
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		asked, isAsked := request.Attributes[key]
		if !meets(key, attributes[key], request.Where[key]) || isAsked && !isAmong(key, attributes[key], []string{asked}) {
			return nil, limits.Field("create", fmt.Errorf("the new room's %s would be %s, which this search does not take", limits.Quote(key), limits.Quote(attributes[key])))
		}
	}
	// A room's name is taken for a join code, which is no invitation to strangers.
	private := *cmp.Or(given.Private, request.Private, new(request.Room != ""))
	plan, err := record.CheckedPlan("create.", &api.RoomRequest{
		Name: request.Room, Config: given.Config, Capacity: given.Capacity, Teams: given.Teams, Attributes: attributes,
		Private: private, Version: request.Version,
	})
	return &plan, err
}

// valueFor returns the first of some alternatives, or the middle or the one end of a range. Whole ends give a whole number.
func valueFor(c api.Condition) (value string, found bool) {
	if len(c.In) > 0 {
		return c.In[0], true
	} else if c.GTE == nil && c.LTE == nil {
		return "", false
	}
	low, high := *cmp.Or(c.GTE, c.LTE), *cmp.Or(c.LTE, c.GTE)
	middle := low/2 + high/2
	if low == math.Trunc(low) && high == math.Trunc(high) {
		middle = math.Floor(middle)
	}
	return strconv.FormatFloat(middle, 'f', -1, 64), true
}

func meets(key, value string, c api.Condition) bool {
	n, err := strconv.ParseFloat(value, 64)
	return (c.GTE == nil || err == nil && n >= *c.GTE) && (c.LTE == nil || err == nil && n <= *c.LTE) &&
		(len(c.In) == 0 || isAmong(key, value, c.In)) && !isAmong(key, value, c.Not)
}

func isAmong(key, value string, values []string) bool {
	return strings.Contains(record.HashesOf(key, values), record.HashesOf(key, []string{value}))
}
