package backup

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// pastAudits writes the audit logs that have outlasted their fleets.
func (s section) pastAudits() error {
	past, pastErr := s.store.PastFleets(s.ctx, "")
	present, err := s.store.Fleets(s.ctx, "")
	for _, s.fleet = range past {
		if err == nil && !slices.Contains(present, s.fleet) {
			err = s.readStream("audit", func(e store.Entry) error {
				return s.out.entry("past", s.fleet.String(), store.JSON(append([]string{e.ID}, e.Values...)))
			})
		}
	}
	return cmp.Or(pastErr, err)
}

func pastOf(e entry) (fleet store.Fleet, logged []string, err error) {
	if json.Unmarshal([]byte(e[2]), &logged) != nil || len(logged) < 3 || len(logged)%2 == 0 {
		return fleet, nil, ensure(false, "it is not an entry of a log")
	}
	fleet = store.ParseFleet(e[1])
	return fleet, logged, cmp.Or(fleet.Check(), limits.CheckEventID(logged[0]))
}

func (l *loader) restorePast(entries []entry) error {
	byFleet := map[store.Fleet][][]string{}
	for _, e := range entries {
		fleet, logged, _ := pastOf(e) // the file was verified
		byFleet[fleet] = append(byFleet[fleet], logged)
	}
	for fleet, logged := range byFleet {
		if err := l.store.RestoreAudit(l.ctx, fleet, logged); err != nil {
			return err
		}
	}
	return nil
}
