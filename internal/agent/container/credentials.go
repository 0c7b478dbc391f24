package container

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/cli/cli/config/types"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
)

type logins = map[string]types.AuthConfig

// login returns the agent's credentials for a registry, as a pull takes them.
func (r *Runtime) login(ctx context.Context, domain string, log io.Writer) string {
	found := r.credentials(ctx, log, func(file *configfile.ConfigFile) (logins, error) {
		login, err := file.GetAuthConfig(domain)
		return logins{domain: login}, err
	})[domain]
	if found.Username+found.IdentityToken+found.RegistryToken == "" {
		return ""
	}
	encoded, _ := authconfig.Encode(found) // strings always encode
	return encoded
}

// credentials reads Docker's config.json afresh, so that a new login needs no restart.
// If that fails there are none, which is enough for a public image.
func (r *Runtime) credentials(ctx context.Context, log io.Writer, pick func(*configfile.ConfigFile) (logins, error)) map[string]registry.AuthConfig {
	// A credential helper can hang, and takes no context.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	picked, failed := make(chan logins, 1), make(chan error, 1)
	go func() {
		home, _ := os.UserHomeDir() // without one, the library looks the user up
		dir := os.Getenv(config.EnvOverrideConfigDir)
		if home != "" {
			dir = cmp.Or(dir, filepath.Join(home, ".docker"))
		}
		file, err := config.Load(dir)
		var found logins
		if err == nil {
			found, err = pick(file)
		}
		if err != nil {
			failed <- err
			return
		}
		picked <- found
	}()
	var err error
	select {
	case found := <-picked:
		all := map[string]registry.AuthConfig{}
		for name, l := range found {
			all[name] = registry.AuthConfig{Username: l.Username, Password: l.Password, ServerAddress: l.ServerAddress,
				IdentityToken: l.IdentityToken, RegistryToken: l.RegistryToken}
		}
		return all
	case err = <-failed:
	case <-ctx.Done():
		err = ctx.Err()
	}
	r.log.Warn().Err(err).Msg("cannot read the registry credentials in Docker's config.json")
	fmt.Fprintln(log, "usher: going on without the agent's registry credentials, which it cannot read; its own log says why")
	return nil
}
