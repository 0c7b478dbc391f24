package backup

import (
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/store/scripts"
)

// What becomes of each Redis key. Whoever adds one must decide here, and in docs/backups.md.
// A new field in an exported key needs no decision, since it is copied as it is.
const (
	fleetKeysExported = "meta rooms removals seat_data beats kept events audit drains hosting"
	fleetKeysRebuilt  = "fresh stale due free free_rooms free_buckets query_rooms commands players more_players instances more_rooms kept_until event_marks hosting_index hosting_due"

	globalKeysExported = "api_keys audit machines builds past_fleets"
	globalKeysRebuilt  = "format fleets envs api_key_ids machine_index"
	globalKeysLeftOut  = "kept kept_until merged_audit key_uses sessions sessions_until"
)

func TestEveryKeyIsExportedOrKnownNotToBe(t *testing.T) {
	for decided, stored := range map[string][]string{
		fleetKeysExported + " " + fleetKeysRebuilt:                             scripts.FleetKeys(),
		globalKeysExported + " " + globalKeysRebuilt + " " + globalKeysLeftOut: scripts.GlobalKeys(),
	} {
		if !slices.Equal(slices.Sorted(slices.Values(stored)), slices.Sorted(strings.FieldsSeq(decided))) {
			t.Errorf("the scripts have\n%v, and backups know\n%v", stored, decided)
		}
	}
}
