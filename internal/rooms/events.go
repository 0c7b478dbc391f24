package rooms

import (
	"cmp"
	"context"
	"strconv"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var readEvents = store.NewScript[struct {
	Events []store.Entry
	LostTo string
}]("admin/read_events")

// Events returns a fleet's events, oldest first: those after an event's id, or
// from the oldest that is kept when after is "". A limit of 0 means 100. If the
// log has dropped events that follow the id, [api.EventsLost] comes first.
func (r *Registry) Events(ctx context.Context, fleet Fleet, after string, limit int) (api.EventPage, error) {
	limit, limitErr := limits.PageSize(limit)
	if err := cmp.Or(fleet.Check(), limitErr, limits.Field("after", limits.Optional(limits.CheckEventID, after))); err != nil {
		return api.EventPage{}, err
	}
	reply, err := readEvents.Run(ctx, r.store, fleet, store.Request{"after": after, "limit": limit + 1})
	if err != nil {
		return api.EventPage{}, err
	}
	page := api.EventPage{Events: make([]api.Event, 0, len(reply.Events)+1)}
	if lostTo := reply.LostTo; after != "" && eventid.Compare(after, lostTo) < 0 {
		page.Events = append(page.Events, api.Event{
			ID: lostTo, At: api.Time{Time: eventid.Time(lostTo)}, Type: api.EventsLost, Env: fleet.Env, Fleet: fleet.Name,
		})
	}
	for _, entry := range reply.Events {
		page.Events = append(page.Events, readEvent(fleet, entry))
	}
	if len(page.Events) > limit {
		page.Events, page.NextCursor = page.Events[:limit], &page.Events[limit-1].ID
	}
	return page, nil
}

func readEvent(fleet Fleet, entry store.Entry) api.Event {
	fields := entry.Fields()
	event := api.Event{
		ID: entry.ID, At: record.Time(fields["at"]), Type: api.EventType(fields["type"]),
		Env: fleet.Env, Fleet: fleet.Name,
		Room: fields["room"], Instance: fields["instance"], Session: fields["session"],
		Player: fields["player"], Team: fields["team"], Reason: fields["reason"],
	}
	event.Result = record.Raw(fields["result"])
	if details := fields["connect"]; details != "" {
		event.Connect = new(record.Connect(details))
	}
	if code, err := strconv.Atoi(fields["exit_code"]); err == nil {
		event.ExitCode = &code
	}
	return event
}
