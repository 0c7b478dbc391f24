package rooms

import (
	"cmp"
	"maps"
	"math"
	"strconv"

	"github.com/usher-rooms/usher/internal/rooms/record"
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
