package hosting

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// Shorter values, such as "1" or "eu", would mask half a log. Most short arguments are common words.
const (
	shortestValue    = 4
	shortestArgument = 8
)

// Mask hides what a game server printed of its secrets, for a reader who may not know them. It finds
// each line of a secret as it was given.
type Mask func(text string) string

var processKeys = regexp.MustCompile(regexp.QuoteMeta(agentapi.ProcessKeyPrefix) + `[\w.~-]+`)

var readSecretsScript = store.NewScript("read_secrets")

// HideSecrets takes from a deployment what only admins may read: its env, and its command's arguments.
func HideSecrets(d *api.Deployment) {
	d.Env, d.Command = nil, d.Command[:min(1, len(d.Command))]
}

// secretsOf returns what [HideSecrets] hides, as a server might print it.
func secretsOf(d api.Deployment) (secrets []string) {
	add := func(text string, shortest int) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= shortest {
				secrets = append(secrets, line)
			}
		}
	}
	for _, value := range d.Env {
		add(value, shortestValue)
	}
	for _, argument := range d.Command[min(1, len(d.Command)):] {
		// An option's name is no secret.
		if _, value, found := strings.Cut(argument, "="); found {
			add(value, shortestValue)
		} else if !strings.HasPrefix(argument, "-") {
			add(argument, shortestArgument)
		}
	}
	return secrets
}

// Mask returns the caller's mask for a fleet's output. Unless the caller sees secrets, it hides the processes' keys,
// the app's secret, and the values in the deployments' env and arguments.
func (h *Hosting) Mask(ctx context.Context, fleet store.Fleet) (Mask, error) {
	if err := fleet.Check(); err != nil {
		return nil, err
	}
	if store.CallerOf(ctx).SeesSecrets {
		return func(text string) string { return text }, nil
	}
	reply, err := h.store.Do(ctx, readSecretsScript, fleet)
	var secrets, pairs []string
	if appSecret := reply.String(0); appSecret != "" {
		secrets = append(secrets, appSecret)
	}
	for i := 1; i < len(reply) && err == nil; i++ {
		var d api.Deployment
		err = reply.Decode(i, &d)
		secrets = append(secrets, secretsOf(d)...)
	}
	// The longest go first, or one that begins with another would show its end.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		pairs = append(pairs, secret, "***")
	}
	values := strings.NewReplacer(pairs...)
	return func(text string) string { return values.Replace(processKeys.ReplaceAllString(text, "***")) }, err
}
