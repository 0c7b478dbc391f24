package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	replicaWaitMS = 1000
	// slowWait is how long a write waits for its replicas before they are checked.
	slowWait = 100 * time.Millisecond
	// A replica that leaves may have been promoted, and its master then takes writes that will be
	// thrown away. So it is missed until the discovery nodes, settleTime later, still name that master.
	// Where there are no discovery nodes, it is missed for plainAddressTime.
	settleTime, plainAddressTime = 3 * time.Second, 10 * time.Second
)

var (
	errNoReplica   = errors.New("not every replica confirmed the write in time")
	errUnconfirmed = errors.New("the master has no replica, and most sentinels do not confirm that it is the master")
)

// replicas knows how many must confirm a durable write: all that are in step, since any of them may be promoted.
type replicas struct {
	mu sync.Mutex
	// history is the master's replication id.
	history   string
	followers map[string]*follower
	needed    int
	// missedSince is when fewer than needed were first seen.
	missedSince time.Time
	// stalled is set from a wait in vain until enough have reached stalledAt, the offset at the next check.
	stalled   bool
	stalledAt int64
	// confirmed is when a majority of discovery nodes last named this master.
	confirmed time.Time
}

func (r *replicas) confirmMaster(at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.confirmed = at
}

func (r *replicas) stall() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stalled = true
}

// note takes a master's INFO. It reports whether replicas are missed, and whether some are given up just now.
func (r *replicas) note(info info, discovered bool) (missed, givenUp bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	replaced := info["master_replid"] != r.history
	if replaced {
		r.followers, r.stalledAt = nil, 0
	}
	r.followers = follow(r.followers, info, time.Now())
	defer r.endStall(info.number("master_repl_offset"))
	inStep := r.count((*follower).inStep)
	slowed := r.count(func(f *follower) bool { return f.counted && f.slow && !f.silent })
	switch {
	case inStep >= r.needed:
	case !discovered && replaced: // another master has the address
	case inStep > 0 && inStep+slowed >= r.needed: // the last one is not given up so lightly
		givenUp = true
	case r.missedSince.IsZero():
		r.missedSince = time.Now()
		return true, false
	case discovered && r.confirmed.Sub(r.missedSince) < settleTime, !discovered && time.Since(r.missedSince) < plainAddressTime:
		return true, false
	default:
		givenUp = true
	}
	r.history, r.needed, r.missedSince = info["master_replid"], inStep, time.Time{}
	for _, f := range r.followers {
		f.counted = f.inStep()
	}
	return false, givenUp
}

func (r *replicas) endStall(offset int64) {
	if !r.stalled {
		return
	}
	r.stalledAt = cmp.Or(r.stalledAt, offset)
	if r.count(func(f *follower) bool { return f.offset >= r.stalledAt }) >= r.needed {
		r.stalled, r.stalledAt = false, 0
	}
}

func (r *replicas) count(is func(*follower) bool) (n int) {
	for _, f := range r.followers {
		if is(f) {
			n++
		}
	}
	return n
}

// state says with short that fewer than needed would confirm a write just now.
func (r *replicas) state() (needed int, short bool, confirmed time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.needed, r.stalled || !r.missedSince.IsZero(), r.confirmed
}

func (s *Store) noteReplicas(m *master, info info) {
	missed, givenUp := m.replicas.note(info, s.discovery.active())
	if missed {
		s.discovery.pollSoon()
	}
	if needed, _, _ := m.replicas.state(); givenUp {
		s.log.Warn().Msgf("Redis at %s has a replica that is lost or behind; writes now wait for the %d in step", m.addr, needed)
	}
}

// replicasNeeded returns how many replicas must confirm a durable write on a master. It refuses a write
// that could not be answered, which would otherwise hold seats that nobody has a ticket for.
func (s *Store) replicasNeeded(ctx context.Context, m *master) (int, error) {
	if m.health.Load() == nil {
		if err := s.check(ctx, m); err != nil {
			return 0, err
		}
	}
	found := m.health.Load()
	needed, short, confirmed := m.replicas.state()
	switch {
	// A replica refuses by itself, and may be the master by the next attempt.
	case found.flaw != "" && found.flaw != isReplica:
		return 0, found.flaw
	case !found.waits:
		return 0, nil
	case short:
		return 0, errNoReplica
	// A Cluster's master stops by itself when it is cut off from the others. Sentinel's does not.
	case needed == 0 && s.target.masterName != "" && time.Since(confirmed) > settleTime:
		return 0, errUnconfirmed
	}
	return needed, nil
}

// withMark returns a script that also writes, whatever it does, and leaves nothing. WAIT covers only
// what its own connection wrote, and a script's second run may only read what the first one did.
// DEL comes first, since Redis then takes SET even while it is out of memory.
func withMark(source string) string {
	return "local reply = (function() " + source + `
end)()
for _, command in ipairs({ { "DEL", KEYS[#KEYS] }, { "SET", KEYS[#KEYS], "" }, { "DEL", KEYS[#KEYS] } }) do
  redis.call(unpack(command))
end
return reply`
}

// sendAndWait runs some scripts, and waits on the same connection until so many replicas have their writes.
func sendAndWait(ctx context.Context, m *master, needed int, commands []*redis.Cmd) error {
	// A slow replica is then found out while the call still has time for another attempt.
	defer time.AfterFunc(slowWait, m.checkSoon).Stop()
	pipe := pipelineOf(ctx, m, commands)
	wait := pipe.Do(ctx, "wait", needed, replicaWaitMS)
	_, _ = pipe.Exec(ctx) // each command has its own error
	confirmed, err := wait.Int()
	switch {
	case !slices.ContainsFunc(commands, func(command *redis.Cmd) bool { return command.Err() == nil }):
		return nil
	case redis.HasErrorPrefix(err, "WAIT cannot be used with replica"):
		return errNoReplica // the master has just become a replica
	case err == nil && confirmed < needed:
		m.replicas.stall()
		m.checkSoon()
		return errNoReplica
	}
	return err
}
