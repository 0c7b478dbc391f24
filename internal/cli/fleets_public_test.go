package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPublicListFlagsChangeOnlyWhatTheyName(t *testing.T) {
	open := &api.PublicList{Attributes: []string{"map"}, Connect: true}
	for _, c := range []struct {
		current    *api.PublicList
		line, want string
	}{
		{open, "--public-connect false", "&{[map] false} []"},
		{open, "--public-attr a --public-attr b", "&{[a b] true} []"},
		{open, "--public-attr default", "&{[] true} []"},
		{open, "--public-list default", "<nil> [public_list]"},
		{open, "", "<nil> [] <nil>"},
		{nil, "--public-list true", "&{[] false} []"},
		{nil, "--public-connect true", "<nil> [] the fleet has no public list"},
	} {
		var change listChange
		var update api.FleetUpdate
		flags := pflag.NewFlagSet("set", pflag.ContinueOnError)
		change.define(flags)
		must.Do(t, flags.Parse(strings.Fields(c.line)))
		err := change.apply(c.current, &update)
		if got := fmt.Sprint(update.PublicList, update.Defaults, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.line, got, c.want)
		}
	}
}
