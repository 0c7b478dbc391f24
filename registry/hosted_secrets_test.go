package registry

import (
	"testing"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func TestLogMasksShortValuesArgumentsAndEachLineOfASecret(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		_, err := f.host.Deploy(ctx, hostedArena, api.DeploymentRequest{
			Command: []string{"game", "--rcon=open", "--password", "sesame-seed", "--verbose-logging"},
			Env:     map[string]string{"PIN": "4711", "LONGER": "4711-0815", "PEM": "first line\nsecond line", "MODE": "ctf"},
		}, store.Reach{})
		f.must(err)
		mask, err := f.host.Mask(ctx, hostedArena)
		f.must(err)
		f.equal("masked", mask("4711 4711-0815 ctf, second line; game --rcon=open --password sesame-seed --verbose-logging"),
			"*** *** ctf, ***; game --rcon=*** --password *** --verbose-logging")
	})
}
