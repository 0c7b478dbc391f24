package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/registry/api"
)

const oldestRedis = 7

// UnfitError says why a store that answers cannot keep what it is given. It names no address and no user.
type UnfitError struct{ Refusal *api.Error }

func (e UnfitError) Error() string { return e.Refusal.Error() }

// Unwrap returns the refusal.
func (e UnfitError) Unwrap() error { return e.Refusal }

// flaw is what keeps a master from holding usher's data, as the end of a sentence about it.
type flaw string

func (f flaw) Error() string { return "Redis " + string(f) }

const isReplica flaw = "is a replica; give usher the address of its master"

// health is what the last check at a master found.
type health struct {
	flaw flaw
	// waits says that WAIT can be used.
	waits bool
}

// check reads a master's settings, memory and replicas. Its error says that the master did not answer.
func (s *Store) check(ctx context.Context, m *master) error {
	// One at a time, so that an older answer never replaces a newer one.
	if err := m.checking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.checking.Release(1)
	info, infoErr := readInfo(ctx, m.client)
	if infoErr != nil && !isForbidden(infoErr) {
		return infoErr
	}
	var waitErr error
	if info.number("connected_slaves") > 0 {
		if waitErr = m.client.Do(ctx, "wait", 0, 1).Err(); kindOf(waitErr) == unreachable {
			return waitErr
		}
	}
	found := &health{waits: !isForbidden(waitErr)}
	var err error
	if found.flaw, err = s.flawOf(ctx, m, info, infoErr, found.waits); err != nil {
		return err
	}
	s.noteMemory(m, info)
	s.noteReplicas(m, info)
	s.logHealth(m, m.health.Swap(found), found, info)
	return nil
}

// isForbidden reports whether a command is kept from this user, or renamed away.
func isForbidden(err error) bool {
	return redis.IsPermissionError(err) || redis.HasErrorPrefix(err, "unknown command")
}

func (s *Store) flawOf(ctx context.Context, m *master, info info, infoErr error, waits bool) (flaw, error) {
	const blind = "so usher cannot tell whether it keeps its data, evicts keys or has replicas"
	version, policy := info["redis_version"], info["maxmemory_policy"]
	major, _, _ := strings.Cut(version, ".")
	n, unnumbered := strconv.Atoi(major)
	switch {
	case redis.IsPermissionError(infoErr):
		return "does not let this user run INFO, " + blind + "; allow the commands with ACL SETUSER NAME +info +wait", nil
	case unnumbered == nil && n < oldestRedis:
		return flaw(fmt.Sprintf("is version %s, which is too old; usher needs %d.0 or later", version, oldestRedis)), nil
	case info["role"] == "slave" && !s.discovery.active():
		return isReplica, nil
	case info["role"] == "slave":
		return "", nil // the discovery nodes are about to name its successor
	case strings.HasPrefix(policy, "allkeys-"):
		return flaw("evicts keys (" + policy + "); set maxmemory-policy to noeviction"), nil
	case s.volatile:
		return "", nil
	case infoErr != nil:
		return s.unlessVolatile("has no INFO, " + blind + "; give it that command"), nil
	case !waits:
		return s.unlessVolatile("has a replica but refuses WAIT, so a failover would lose answered writes; allow that command (+wait)"), nil
	case info["aof_enabled"] == "1":
		return "", nil
	}
	if replicated, err := s.isReplicated(ctx, m, info); replicated || err != nil {
		return "", err
	}
	return s.unlessVolatile("has appendonly off and no replica, so a restart would lose answered writes and bring revoked keys back; " +
		"run CONFIG SET appendonly yes and put the same in its configuration file"), nil
}

func (s *Store) unlessVolatile(text string) flaw {
	return flaw(text + ", or accept the loss with " + s.volatileName)
}

// isReplicated reports whether a master has a replica, or has only lost it for now.
func (s *Store) isReplicated(ctx context.Context, m *master, info info) (bool, error) {
	// The backlog lasts for repl-backlog-ttl after the last replica has left, and a promoted replica has one too.
	// The third field is there with min-replicas-to-write, under which Redis itself refuses to write alone.
	if info.number("connected_slaves") > 0 || info["repl_backlog_active"] == "1" || info["min_slaves_good_slaves"] != "" || s.discovery.knowsReplica.Load() {
		return true, nil
	}
	if !s.clustered {
		return false, nil
	}
	// A Cluster goes on listing a replica that is down. A line is: id, address, flags, its master's id, and more.
	table, err := m.client.ClusterNodes(ctx).Result()
	if isForbidden(err) {
		return false, nil
	}
	for line := range strings.Lines(table) {
		if node := strings.Fields(line); len(node) > 2 && strings.Contains(node[2], "myself") {
			return strings.Count(table, node[0]) > 1, nil
		}
	}
	return false, err
}

// logHealth tells of each change once. At start a flaw is the error of Open.
func (s *Store) logHealth(m *master, before, now *health, info info) {
	if policy := info["maxmemory_policy"]; before == nil && strings.HasPrefix(policy, "volatile-") {
		s.log.Warn().Msgf("Redis at %s evicts keys that have a TTL (%s). usher's have none, but noeviction is the tested maxmemory-policy", m.addr, policy)
	}
	switch {
	case !s.opened.Load(), before != nil && before.flaw == now.flaw:
	case now.flaw != "":
		s.log.Error().Msgf("Redis at %s %s. Until then, changes that no beat can rebuild get 503", m.addr, string(now.flaw))
	case before != nil:
		s.log.Info().Msgf("Redis at %s can keep usher's data again", m.addr)
	}
}

// flaw returns that of the last check, or "".
func (m *master) flaw() flaw {
	if found := m.health.Load(); found != nil {
		return found.flaw
	}
	return ""
}

// Unfit returns an [UnfitError] while a master that answers has a flaw, and otherwise nil.
func (s *Store) Unfit() error {
	for _, m := range s.masters.all() {
		if f := m.flaw(); f != "" && !m.down.Load() {
			return unfitness(f)
		}
	}
	return nil
}

// unfitness returns the [UnfitError] that an error of a call stands for, or nil.
func unfitness(err error) error {
	if f, ok := errors.AsType[flaw](err); ok {
		return UnfitError{api.ErrUnavailable.Errorf("%v", f)}
	}
	if cause, ok := strings.CutPrefix(err.Error(), diskFailure); ok {
		return UnfitError{api.ErrUnavailable.Errorf("%s", cause)}
	}
	return nil
}
