// Package studio is the script of `usher demo`: a studio's servers, players and operator, who use the HTTP API.
package studio

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// Options says which usher a [Studio] uses.
type Options struct {
	URL, AdminKey string
	Seed          uint64
	// OnFault gets the first failure of each kind that no player or operator can have caused.
	OnFault func(error)
}

// Studio is a game studio on an ordinary day, in which every state of a room can be seen.
type Studio struct {
	options Options
	// sites begins with the main environment.
	sites []*site
	// hostingRand is apart, since [Studio.Host] runs beside [Studio.Run].
	hostingRand *rand.Rand
	faults      sync.Map
}

// staff holds an environment's callers. Each has a key of their own, so the audit log tells them apart.
type staff struct {
	servers, matchmaker, pipeline, operator *client.Client
}

// Open makes keys and fleets, and registers rooms whose matches are under way.
func Open(ctx context.Context, options Options) (*Studio, error) {
	random := rand.New(rand.NewPCG(options.Seed, 0))
	s := &Studio{options: options, hostingRand: sim.Fork(random)}
	for _, plan := range plans {
		staff, err := s.hire(ctx, plan)
		if err != nil {
			return nil, err
		}
		site := &site{staff: staff, rand: sim.Fork(random), crowd: sim.NewCrowd(sim.Fork(random)), ok: s.ok}
		if err := site.open(ctx, plan, time.Now()); err != nil {
			return nil, err
		}
		s.sites = append(s.sites, site)
	}
	return s, nil
}

func (s *Studio) hire(ctx context.Context, plan plan) (hired staff, err error) {
	admin, err := client.New(client.Options{URL: s.options.URL, Key: s.options.AdminKey})
	hire := func(name string, role api.Role) (c *client.Client) {
		var key api.Key
		if err == nil {
			key, err = admin.CreateKey(ctx, api.KeyRequest{Name: name, Role: role, Env: plan.env})
		}
		if err == nil {
			c, err = client.New(client.Options{URL: s.options.URL, Key: key.Key, Env: plan.env})
		}
		return c
	}
	hired.servers = hire(plan.env+"-servers", api.RoleServer)
	hired.matchmaker = hire(plan.env+"-matchmaker", api.RoleMatchmaker)
	hired.pipeline = hire(plan.env+"-pipeline", api.RoleAdmin)
	if plan.operator != "" {
		hired.operator = hire(plan.operator, api.RoleAdmin)
		hire("support-desk", api.RoleViewer)
	}
	return hired, err
}

// tick is the grain of the studio's time.
const tick = 500 * time.Millisecond

// Run plays the external servers and their players until ctx ends.
func (s *Studio) Run(ctx context.Context) {
	for wait.For(ctx, tick) {
		for _, site := range s.sites {
			site.step(ctx, time.Now())
		}
	}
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
