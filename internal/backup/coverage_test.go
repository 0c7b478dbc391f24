package backup

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/scripts"
)

// What becomes of each thing that the scripts store. Whoever adds one must decide here, and in docs/backups.md.
const (
	fleetKeysExported = "meta rooms beats kept events audit drains hosting"
	fleetKeysRebuilt  = "fresh stale due free players more_players instances kept_until event_marks hosting_index hosting_due"

	globalKeysExported = "api_keys audit machines builds"
	globalKeysRebuilt  = "format fleets envs api_key_ids machine_index"
	globalKeysLeftOut  = "kept kept_until merged_audit"

	// Of the fleet's own hash; settings has those that are exported.
	metaRebuilt = "format rooms players held suspended processes drains hosting event_bytes"
	metaLeftOut = "alive_until resumed_at review import import_until"

	ledgerExported = "v d p u l r c h lobby state home app"
	ledgerRebuilt  = "code"
	ledgerLeftOut  = "tally"
)

// inScripts returns the first group of each match in the Lua files.
func inScripts(t *testing.T, glob, pattern string) (found []string) {
	top, _ := filepath.Glob("../../lua/" + glob)
	parts, _ := filepath.Glob("../../lua/lib/" + glob)
	for _, name := range append(top, parts...) {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(source), -1) {
			found = append(found, match[1])
		}
	}
	return found
}

func TestAllThatIsStoredIsExportedOrKnownNotToBe(t *testing.T) {
	meta := slices.Concat(
		inScripts(t, "*.lua", `(?:meta\.set\(|meta\.add\(|"HSET", keys\.meta, )"(\w+)"`), inScripts(t, "fleet.lua", `(?m)^    (\w+) = \d+,`),
	)
	for what, lists := range map[string]struct {
		stored  []string
		decided string
	}{
		"a fleet's keys":  {scripts.FleetKeys(), fleetKeysExported + " " + fleetKeysRebuilt},
		"the global keys": {scripts.GlobalKeys(), globalKeysExported + " " + globalKeysRebuilt + " " + globalKeysLeftOut},
		"a fleet's hash":  {meta, strings.Join(slices.Collect(maps.Keys(settings)), " ") + " " + metaRebuilt + " " + metaLeftOut},
		"the ledger":      {inScripts(t, "*.lua", `hosting\.put(?:_text)?\(\s*"(\w+)`), ledgerExported + " " + ledgerRebuilt + " " + ledgerLeftOut},
		// A field whose kind is in a variable would slip past the search above.
		"the ledger's computed fields": {inScripts(t, "*.lua", `hosting\.put(?:_text)?\(\s*([^"\s][^)]*)`), "field,nil field,list[i]"},
		"an app's fields":              {strings.Split(strings.Join(inScripts(t, "apps.lua", `FIELDS = \{ "(.*)" \}`), ""), `", "`), "by secret name auth service"},
		"the version of the layout":    {inScripts(t, "format.lua", `VERSION = (\d+)`), "1"},
	} {
		for i, name := range lists.stored {
			lists.stored[i] = strings.ReplaceAll(name, " ", "")
		}
		stored, decided := slices.Compact(slices.Sorted(slices.Values(lists.stored))), slices.Sorted(strings.FieldsSeq(lists.decided))
		if !slices.Equal(stored, decided) {
			t.Errorf("%s: the scripts have\n%v, and backups know\n%v", what, stored, decided)
		}
	}
}
