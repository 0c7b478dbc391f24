// Package studio is the scenario of `usher demo`: a game studio on an ordinary day, in which every state of a room can be seen.
//
// It only says what happens. Its servers are the Go SDK's, which beats and takes usher's commands for them,
// and its matchmaker and operator use the Go client.
package studio

import (
	"context"
	"errors"
	"sync"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// Options says which usher a [Studio] uses.
type Options struct {
	URL, AdminKey string
	// OnFault gets the first failure of each kind that no player or operator can have caused.
	OnFault func(error)
}

// Studio plays its external servers and their players until it is stopped.
type Studio struct {
	options Options
	// environments begins with [HostedEnv].
	environments []*environment
	players      playerIDs
	faults       sync.Map

	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

// environment has the callers of one environment. Each has a key of their own, so the audit log tells them apart.
type environment struct {
	*Studio
	name, serverKey                string
	matchmaker, pipeline, operator *client.Client
}

// Start makes keys and fleets, and returns when usher has rooms whose matches are under way.
func Start(ctx context.Context, options Options) (*Studio, error) { return start(ctx, options, plans) }

func start(ctx context.Context, options Options, plans []plan) (*Studio, error) {
	s := &Studio{options: options}
	ctx, s.cancel = context.WithCancel(ctx)
	for _, p := range plans {
		e, err := s.addEnvironment(ctx, p)
		for i := 0; i < len(p.fleets) && err == nil; i++ {
			err = e.startFleet(ctx, p.fleets[i])
		}
		if err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}

// Stop returns when the external servers and their players make no more calls.
func (s *Studio) Stop() {
	s.cancel()
	s.tasks.Wait()
}

func (s *Studio) addEnvironment(ctx context.Context, p plan) (*environment, error) {
	admin, err := client.New(client.Options{URL: s.options.URL, Key: s.options.AdminKey})
	newKey := func(name string, role api.Role) string {
		var key api.Key
		if err == nil {
			key, err = admin.CreateKey(ctx, api.KeyRequest{Name: name, Role: role, Env: p.env})
		}
		return key.Key
	}
	newClient := func(name string, role api.Role) (c *client.Client) {
		if key := newKey(name, role); err == nil {
			c, err = client.New(client.Options{URL: s.options.URL, Key: key, Env: p.env})
		}
		return c
	}
	e := &environment{
		Studio: s, name: p.env, serverKey: newKey(p.env+"-servers", api.RoleServer),
		matchmaker: newClient(p.env+"-matchmaker", api.RoleMatchmaker), pipeline: newClient(p.env+"-pipeline", api.RoleAdmin),
	}
	if p.operator != "" {
		e.operator = newClient(p.operator, api.RoleAdmin)
		newKey("support-desk", api.RoleViewer)
	}
	s.environments = append(s.environments, e)
	return e, err
}

// ok reports whether a call succeeded. Most refusals are part of the day: rooms fill,
// and whoever watches the demo may close a room or revoke a key.
func (s *Studio) ok(err error) bool {
	for _, fault := range []api.Code{api.ErrInvalidRequest, api.ErrForbidden, api.ErrInternal} {
		if errors.Is(err, fault) {
			if _, told := s.faults.LoadOrStore(fault, true); !told {
				s.options.OnFault(err)
			}
		}
	}
	return err == nil
}
