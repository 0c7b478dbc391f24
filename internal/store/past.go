package store

import "context"

// mostPastFleets is how many deleted fleets keep their audit logs.
const mostPastFleets = 5000

var (
	listPastFleet  = NewScript[struct{ Dropped []string }]("admin/list_past_fleet", Durable)
	readPastFleets = NewScript[struct{ Fleets []string }]("admin/read_past_fleets")
	keepPastAudit  = NewScript[Done]("admin/keep_past_audit")
)

// KeepAudit lets a fleet's audit log be found after the fleet is deleted. It may drop the oldest such log.
func (s *Store) KeepAudit(ctx context.Context, fleet Fleet) error {
	reply, err := listPastFleet.Run(ctx, s, Global, Request{"fleet": fleet.String(), "most": mostPastFleets})
	for _, dropped := range reply.Dropped {
		_ = keepPastAudit.Do(ctx, s, ParseFleet(dropped), nil) // a log that stays harms nothing
	}
	return err
}

// RestoreAudit adds entries of a backup to the log of a fleet that was deleted. Each is an id with names and values.
func (s *Store) RestoreAudit(ctx context.Context, fleet Fleet, entries [][]string) error {
	if err := s.KeepAudit(ctx, fleet); err != nil {
		return err
	}
	return keepPastAudit.Do(ctx, s, fleet, Request{"entries": entries})
}

// PastFleets returns the deleted fleets of an environment, or of all when env is "". One may have been made again.
func (s *Store) PastFleets(ctx context.Context, env string) (fleets []Fleet, err error) {
	reply, err := readPastFleets.Run(ctx, s, Global, nil)
	for _, name := range reply.Fleets {
		if fleet := ParseFleet(name); env == "" || fleet.Env == env {
			fleets = append(fleets, fleet)
		}
	}
	return fleets, err
}
