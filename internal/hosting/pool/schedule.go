package pool

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/limiter"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// longestWait bounds the wait behind the fleet's other requests, within a request's own deadline.
	longestWait = 12 * time.Second
	// askingAtOnce keeps a burst waiting here, since the store's own queue is for shorter work.
	askingAtOnce = 8
	// Another front end may hold a claim that it is about to release.
	unsurePause, mostUnsurePauses = 15 * time.Millisecond, 10
	// mostRounds is above the two that each region of a request can take.
	mostRounds = 256
)

var (
	claimMachine = store.NewScript[struct {
		Machine *struct{ ID, Region, Runtime string }
		Full    *struct {
			Cause               string
			Unsure, HasMachines bool
		}
	}]("hosting/claim_machine")
	releaseMachine = store.NewScript[store.Done]("hosting/release_machine")

	// ErrNeedsAnother is the answer of a script that has started one process, and asks for a further machine.
	ErrNeedsAnother = errors.New("the script needs another machine")
)

// Offer is what a script may use to start a process (lua/hosting/lib/launch.lua).
type Offer struct {
	Process string `json:"process"`
	Session string `json:"session"`

	Machine string `json:"machine,omitempty"`
	Region  string `json:"region,omitempty"`
	Runtime string `json:"runtime,omitempty"`
	Version int    `json:"version,omitempty"`
	Asked   string `json:"asked"`

	Full map[string]string `json:"full,omitempty"`
	// HasMachines tells which of the full regions have machines at all.
	HasMachines map[string]bool `json:"has_machines,omitempty"`
}

// Needs reports whether a script's reply asks for a machine.
func Needs(reply store.List) bool { return reply.Word() == "need" }

// Run is [Pool.Schedule] for a script that takes the offer in its request.
func Run[R any](ctx context.Context, script store.Script[R], p *Pool, fleet store.Fleet, request store.Request) (reply R, err error) {
	list, err := p.Schedule(ctx, fleet, func(offer *Offer) (store.List, error) {
		request["offer"] = offer
		return script.Send(ctx, p.store, fleet, request)
	})
	if err != nil {
		return reply, err
	} else if Needs(list) {
		return reply, ErrNeedsAnother
	}
	return script.Decode(list)
}

// Schedule runs a fleet's script until it needs no machine, or has started one process, and returns its reply.
//
// The script makes its whole change at once, on a machine that was claimed before. A claim that is
// left behind runs out, and the agent has the last word on what fits.
func (p *Pool) Schedule(ctx context.Context, fleet store.Fleet, run func(*Offer) (store.List, error)) (store.List, error) {
	session, full, hasMachines := record.NewSession(), map[string]string{}, map[string]bool{}
	plain := func() *Offer {
		return &Offer{Process: record.NewProcessID(), Session: session, Full: full, HasMachines: hasMachines}
	}
	until := time.Now().Add(longestWait)
	leave, _, err := enter(ctx, &p.asking, fleet, askingAtOnce, until)
	if err != nil {
		return nil, err
	}
	reply, err := run(plain())
	leave()
	if err != nil || !Needs(reply) {
		return reply, err
	}
	// In a burst, one process serves many requests. One at a time keeps them from each claiming a machine.
	done, waited, err := enter(ctx, &p.starting, fleet, 1, until)
	if err != nil {
		return nil, err
	}
	defer done()
	if waited {
		reply, err = run(plain())
	}
	for rounds, pauses := 0, 0; err == nil && Needs(reply); rounds++ {
		if rounds == mostRounds {
			return nil, api.ErrUnavailable.Errorf("the fleet kept changing while a process was placed; try again")
		}
		offer := plain()
		unsure, err := p.claim(ctx, fleet, reply, offer)
		if err != nil {
			return nil, err
		}
		if unsure && pauses < mostUnsurePauses {
			pauses++
			delete(full, offer.Asked)
			time.Sleep(unsurePause)
		}
		if reply, err = run(offer); err != nil {
			return nil, err
		} else if reply.Word() == "placed" {
			var inner store.List
			err := reply[1:].Scan(&inner)
			return inner, err
		} else if offer.Machine != "" {
			_ = releaseMachine.Do(ctx, p.store, store.Global, store.Request{"machine": offer.Machine, "process": offer.Process}) // or it runs out
		}
	}
	return reply, err
}

func enter(ctx context.Context, queue *limiter.ByKey[store.Fleet], fleet store.Fleet, atOnce int, until time.Time) (leave func(), waited bool, err error) {
	leave, waited, err = queue.Acquire(ctx, fleet, limiter.Limit{AtOnce: atOnce, Waiting: math.MaxInt, Until: until})
	if errors.Is(err, limiter.ErrBusy) {
		err = api.ErrUnavailable.Errorf("too many new processes wait for fleet %s; try again shortly", fleet.Name)
	}
	return leave, waited, err
}

// claim answers a script's need in an offer, with a machine or with the cause why there is none.
func (p *Pool) claim(ctx context.Context, fleet store.Fleet, need store.List, offer *Offer) (unsure bool, err error) {
	var asked struct {
		Version int    `json:"version"`
		Region  string `json:"region"`
	}
	var text string
	if err := need[1:].Scan(&text); err != nil {
		return false, err
	} else if err := json.Unmarshal([]byte(text), &asked); err != nil {
		return false, err
	}
	reply, err := claimMachine.Run(ctx, p.store, store.Global, store.Request{"process": offer.Process, "env": fleet.Env, "fleet": fleet.Name, "need": text})
	if err != nil {
		return false, err
	}
	offer.Version, offer.Asked = asked.Version, asked.Region
	if full := reply.Full; full != nil {
		offer.Full[asked.Region], offer.HasMachines[asked.Region] = full.Cause, full.HasMachines
		return full.Unsure, nil
	}
	offer.Machine, offer.Region, offer.Runtime = reply.Machine.ID, reply.Machine.Region, reply.Machine.Runtime
	return false, nil
}
