package hosting

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// shortestSecret keeps values such as "1" or "eu" from masking half a log.
const shortestSecret = 8

// Mask hides what a game server printed of its secrets, for a reader who may not know them. It finds a
// secret only as it was given, and whole within the text, so it guards against a slip and no more.
type Mask func(text string) string

var processKeys = regexp.MustCompile(regexp.QuoteMeta(agentapi.ProcessKeyPrefix) + `[\w.~-]+`)

var readSecretsScript = store.NewScript("read_secrets")

// Mask returns the caller's mask for a fleet's output. Unless the caller sees secrets, it hides the processes' keys,
// the app's secret, and the values in the deployments' env.
func (h *Hosting) Mask(ctx context.Context, fleet store.Fleet) (Mask, error) {
	if err := fleet.Check(); err != nil {
		return nil, err
	}
	if store.CallerOf(ctx).SeesSecrets {
		return func(text string) string { return text }, nil
	}
	reply, err := h.store.Do(ctx, readSecretsScript, fleet)
	secrets := []string{reply.String(0)}
	for i := 1; i < len(reply) && err == nil; i++ {
		var d api.Deployment
		err = reply.Decode(i, &d)
		secrets = slices.AppendSeq(secrets, maps.Values(d.Env))
	}
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "***")
		}
	}
	values := strings.NewReplacer(pairs...)
	return func(text string) string { return values.Replace(processKeys.ReplaceAllString(text, "***")) }, err
}
