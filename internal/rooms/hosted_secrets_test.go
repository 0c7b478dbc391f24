package rooms

import (
	"testing"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func TestLogMasksShortValuesArgumentsConfigsAndEachLineOfASecret(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("a", "eu", 4)
		_, err := f.host.Deploy(ctx, hostedArena, api.DeploymentRequest{
			Command:  []string{"game", "--rcon=open", "+sv_password", "sesame", "--verbose-logging"},
			Env:      map[string]string{"PIN": "4711", "LONGER": "4711-0815", "PEM": "first line\nsecond line", "MODE": "ctf"},
			Activate: api.ActivateNow,
		}, store.Reach{})
		f.must(err)
		process := f.openRoom("m").Instance
		f.must(f.configure("m", `{"word":"a\"bc","more":[{"code":90210,"ranked":true}],"inner":"{\"pass\":\"hush\"}"}`))
		mask, err := f.host.Mask(ctx, hostedArena, process)
		f.must(err)
		f.equal("masked", mask("4711 4711-0815 ctf, second line; game --rcon=open +sv_password sesame --verbose-logging"),
			"*** *** ctf, ***; game --rcon=*** +sv_password *** --verbose-logging")
		f.equal("masked config", mask(`{"word":"a\"bc"} a"bc code 90210 ranked true pass hush`), `{"word":"***"} *** code *** ranked true pass ***`)
	})
}
