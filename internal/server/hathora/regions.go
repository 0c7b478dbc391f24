package hathora

import (
	"fmt"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// regions are those that replies may name. Most of Hathora's SDKs throw on one that was not Hathora's.
type regions []string

var hathorasRegions = regions{
	"Seattle", "Los_Angeles", "Washington_DC", "Chicago", "Dallas", "Sao_Paulo", "London",
	"Frankfurt", "Johannesburg", "Dubai", "Mumbai", "Singapore", "Tokyo", "Sydney",
}

func (known regions) has(name string) bool { return slices.Contains(known, name) }

// checkWanted refuses to make something where it could not be shown.
func (known regions) checkWanted(name string) error {
	if name == "" || known.has(name) {
		return nil
	}
	return limits.Field("region", fmt.Errorf("%s is not one of %s; usher serve --hathora-region adds one", limits.Quote(name), strings.Join(known, ", ")))
}

// checkFound refuses to show what was made through usher's own API in another region.
func (known regions) checkFound(what, name string) error {
	if known.has(name) {
		return nil
	}
	return api.ErrNotFound.Errorf("that %s is in the region %s, which is not one of Hathora's; usher serve --hathora-region adds one", what, limits.Quote(name))
}
