package hosting

import (
	"context"
	"regexp"
	"strings"

	"github.com/usher-rooms/usher/internal/agentapi"
	"github.com/usher-rooms/usher/internal/store"
)

// shortestSecret keeps values such as "1" or "eu" from masking half a log.
const shortestSecret = 8

// Mask hides what a game server printed of its secrets, for a reader who may not know them. It finds a
// secret only as it was given, and whole within the text, so it guards against a slip and no more.
type Mask func(text string) string

var processKeys = regexp.MustCompile(regexp.QuoteMeta(agentapi.ProcessKeyPrefix) + `[\w.~-]+`)

// Mask returns the mask for a fleet's output: its processes' keys, and the values in its deployments' env.
func (h *Hosting) Mask(ctx context.Context, fleet store.Fleet) (Mask, error) {
	deployments, err := h.Deployments(ctx, fleet)
	var pairs []string
	for _, d := range deployments {
		for _, value := range d.Env {
			if len(value) >= shortestSecret {
				pairs = append(pairs, value, "***")
			}
		}
	}
	values := strings.NewReplacer(pairs...)
	return func(text string) string { return values.Replace(processKeys.ReplaceAllString(text, "***")) }, err
}
