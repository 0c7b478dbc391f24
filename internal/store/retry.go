package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// errorKind is what an error says about another attempt.
type errorKind int

const (
	// permanent is an answer, which another attempt would not change. OOM is one, and so is no error.
	permanent errorKind = iota
	// transient is a refusal that ends with a failover or a slot's move, from a server that serves others.
	transient
	// unreachable is a server that serves nobody.
	unreachable
)

func kindOf(err error) errorKind {
	switch {
	case err == nil, errors.As(err, new(flaw)):
		return permanent
	case errors.Is(err, errNoReplica), errors.Is(err, errUnconfirmed), errors.Is(err, errNoMaster):
		return transient
	case !errors.As(err, new(redis.Error)), redis.IsLoadingError(err), redis.HasErrorPrefix(err, "BUSY "):
		return unreachable
	case isMoving(err), redis.IsClusterDownError(err), redis.IsReadOnlyError(err), redis.IsMasterDownError(err),
		redis.IsNoReplicasError(err), redis.HasErrorPrefix(err, "UNBLOCKED "):
		return transient
	}
	return permanent
}

// isMoving reports whether a slot moves, or has moved. The call then waits for [discovery]. ASK could not be followed: until
// the move is over, the slot's next master refuses a script that names a key which it lacks, and each names one (see markKey).
func isMoving(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, ask := redis.IsAskError(err)
	return moved || ask || redis.IsTryAgainError(err)
}

var (
	errDown     = errors.New("the master is down")
	errNoAnswer = api.ErrUnavailable.Errorf("Redis does not answer; usher's log has the cause")
)

// onMaster calls attempt with the master of a fleet until that gives an answer or ctx ends, which it must.
// A master that stays unreachable so long is down: one call at a time tries it, and the others fail at once.
func (s *Store) onMaster(ctx context.Context, fleet Fleet, attempt func(*master) error) error {
	var last error
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		m, err := s.masters.of(ctx, fleet)
		if m != nil && m.down.Load() {
			if err = s.tryDown(m, attempt); kindOf(err) == unreachable && m.retired.Err() == nil {
				return err
			}
		} else if m != nil {
			err = attempt(m)
		}
		kind := kindOf(err)
		if kind == permanent {
			return err
		}
		s.discovery.pollSoon()
		// An attempt that the deadline cut short says less than the one before it.
		if last == nil || kind != unreachable || !overdue(ctx) {
			last = err
		}
		wait.For(ctx, pause/2+rand.N(pause))
		if overdue(ctx) || s.background.Err() != nil {
			if m != nil && kindOf(last) == unreachable && errors.Is(context.Cause(ctx), errCallTimeout) {
				s.markDown(m, last)
			}
			return last
		}
	}
}

func (s *Store) tryDown(m *master, attempt func(*master) error) error {
	if m.trying.Swap(true) {
		return errDown
	}
	defer m.trying.Store(false)
	err := attempt(m)
	if kindOf(err) != unreachable {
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
