package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// trouble is what an error says about another attempt.
type trouble int

const (
	// settled is an answer, which another attempt would not change. OOM is one.
	settled trouble = iota
	// moved names the slot's master.
	moved
	// passing is a refusal that ends with a failover or a slot's move, from a server that serves others.
	passing
	// absent is a server that serves nobody.
	absent
)

func troubleOf(err error) trouble {
	var said redis.Error
	switch {
	case err == nil:
		return settled
	case errors.Is(err, errNoReplica), errors.Is(err, errUnconfirmed), errors.Is(err, errNoMaster):
		return passing
	case errors.As(err, new(flaw)):
		return settled
	case !errors.As(err, &said):
		return absent
	}
	switch word, _, _ := strings.Cut(said.Error(), " "); word {
	case "MOVED":
		return moved
	// ASK is not followed: until the move is over, the slot's next master refuses a script that
	// names a key which it lacks, and each names one (see markKey).
	case "ASK", "TRYAGAIN", "CLUSTERDOWN", "READONLY", "MASTERDOWN", "NOREPLICAS", "UNBLOCKED":
		return passing
	case "LOADING", "BUSY":
		return absent
	}
	return settled
}

var errDown = errors.New("the master is down")

// onMaster calls attempt with the master of a fleet until that gives an answer or ctx ends, which it must.
// A master that stays absent so long is down: one call at a time tries it, and the others fail at once.
func (s *Store) onMaster(ctx context.Context, fleet Fleet, attempt func(*master) error) error {
	slot := s.slotOf(fleet)
	m, err := s.masters.of(slot)
	var last error
	for tries, pause := 0, 5*time.Millisecond; ; tries++ {
		if m != nil {
			if m.down.Load() {
				if err = s.tryDown(m, attempt); troubleOf(err) == absent && m.retired.Err() == nil {
					return err
				}
			} else {
				err = attempt(m)
			}
		}
		kind := troubleOf(err)
		if kind == settled {
			return err
		}
		s.doubt()
		// An attempt that the deadline cut short says less than the one before it.
		if last == nil || kind != absent || !overdue(ctx) {
			last = err
		}
		// Two nodes can point at each other for a moment, so only the first redirect is followed at once.
		if kind != moved || tries > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(pause/2 + rand.N(pause)):
			}
			pause = min(2*pause, 100*time.Millisecond)
		}
		if overdue(ctx) || s.background.Err() != nil {
			if m != nil && troubleOf(last) == absent && errors.Is(context.Cause(ctx), errCallTimeout) {
				s.markDown(m, last)
			}
			return last
		}
		if kind == moved && s.clustered {
			text := err.Error()
			m = s.masterAt(onHostOf(m.addr, text[strings.LastIndexByte(text, ' ')+1:]), nil)
		} else {
			m, err = s.masters.of(slot)
		}
	}
}

func (s *Store) tryDown(m *master, attempt func(*master) error) error {
	if m.trying.Swap(true) {
		return errDown
	}
	defer m.trying.Store(false)
	err := attempt(m)
	if troubleOf(err) != absent {
		s.markUp(m)
	}
	return err
}

// errCallTimeout tells a call's own deadline from one that its caller set.
var errCallTimeout = errors.New("the call's time is up")

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, callTimeout, errCallTimeout)
}

// overdue is ctx.Err() != nil, but for the moment in which a socket has seen the deadline and ctx has not.
func overdue(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return ctx.Err() != nil || !time.Now().Before(deadline)
}

// onHostOf completes an address from a node, which leaves out the host where that is its own.
func onHostOf(node, addr string) string {
	colon := max(0, strings.LastIndexByte(addr, ':'))
	host, port := strings.Trim(addr[:colon], "[]"), strings.TrimPrefix(addr[colon:], ":")
	if host == "" || host == "?" {
		host, _, _ = net.SplitHostPort(node)
	}
	return net.JoinHostPort(host, port)
}
