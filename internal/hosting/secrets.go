package hosting

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// Shorter values, such as "1" or "eu", would mask half a log.
const shortestSecret = 4

// Mask hides what a game server printed of its secrets, for a reader who may not know them. It finds
// each line of a secret as it was given.
type Mask func(text string) string

var processKeys = regexp.MustCompile(regexp.QuoteMeta(agentapi.ProcessKeyPrefix) + `[\w.~-]+`)

var readSecrets = store.NewScript[struct {
	AppSecret string
	Specs     []api.Deployment
}]("hosting/read_secrets")

// HideSecrets takes from a deployment what only admins may read: its env, its command's arguments, and its console lines.
func HideSecrets(d *api.Deployment) {
	d.Env, d.Command, d.StopInput, d.KickInput = nil, d.Command[:min(1, len(d.Command))], "", ""
}

// secrets are the texts that a mask hides.
type secrets []string

func (s *secrets) add(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecret {
			*s = append(*s, line)
		}
	}
}

// addDeployment adds what [HideSecrets] hides, as a server might print it.
func (s *secrets) addDeployment(d api.Deployment) {
	for _, value := range d.Env {
		s.add(value)
	}
	for _, argument := range d.Command[min(1, len(d.Command)):] {
		// An option's name is no secret.
		if _, value, found := strings.Cut(argument, "="); found {
			s.add(value)
		} else if strings.IndexAny(argument, "-+") != 0 {
			s.add(argument)
		}
	}
}

// addConfig adds each string and number of a room's config, and goes on into a string that holds JSON, as Hathora's do.
func (s *secrets) addConfig(config string) {
	decoder := json.NewDecoder(strings.NewReader(config))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) == nil {
		s.addValue(value)
	}
}

func (s *secrets) addValue(value any) {
	switch value := value.(type) {
	case map[string]any:
		s.addValue(slices.Collect(maps.Values(value)))
	case []any:
		for _, item := range value {
			s.addValue(item)
		}
	case json.Number:
		s.add(string(value))
	case string:
		quoted := strconv.Quote(value)
		s.add(value)
		s.add(quoted[1 : len(quoted)-1])
		s.addConfig(value)
	}
}

// Mask returns the caller's mask for a process's output. Unless the caller sees secrets, it hides the processes' keys,
// the app's secret, and the values in the deployments' env and arguments and in the configs of the process's rooms.
func (h *Hosting) Mask(ctx context.Context, fleet store.Fleet, process string) (Mask, error) {
	if err := fleet.Check(); err != nil {
		return nil, err
	}
	if h.store.Caller.SeesSecrets {
		return func(text string) string { return text }, nil
	}
	reply, err := readSecrets.Run(ctx, h.store, fleet, nil)
	var found secrets
	found.add(reply.AppSecret)
	for _, d := range reply.Specs {
		found.addDeployment(d)
	}
	for _, present := range []bool{true, false} {
		rooms, roomsErr := h.RoomsOfProcess(ctx, fleet, process, present)
		for _, room := range rooms {
			found.addConfig(string(room.Config))
		}
		err = cmp.Or(err, roomsErr)
	}
	var pairs []string
	// The longest go first, or one that begins with another would show its end.
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range found {
		pairs = append(pairs, secret, "***")
	}
	values := strings.NewReplacer(pairs...)
	return func(text string) string { return values.Replace(processKeys.ReplaceAllString(text, "***")) }, err
}
