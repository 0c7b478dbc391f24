package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	replicaWaitMS = 1000
	// mostLag is how many seconds a replica can be silent and still count. It speaks once a second.
	mostLag = 3
	// A replica that leaves may have been promoted, and its master then takes writes that will be
	// thrown away. So it is missed until the witnesses, settleTime later, still name that master.
	// Where there are no witnesses, it is missed for unwitnessedTime.
	settleTime, unwitnessedTime = 3 * time.Second, 10 * time.Second
)

var (
	errNoReplica   = errors.New("not every replica confirmed the write in time")
	errUnconfirmed = errors.New("the master has no replica, and most sentinels do not confirm that it is the master")
)

// replicas knows how many must confirm a durable write: all, since any of them may be promoted.
type replicas struct {
	mu sync.Mutex
	// history is the master's replication id, and known is set once INFO was asked.
	history string
	known   bool
	needed  int
	// missedSince is when fewer than needed were first seen.
	missedSince time.Time
	// vouched is when a majority of witnesses last named this master.
	vouched time.Time
}

func (r *replicas) vouch(at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.vouched = at
}

// note takes a master's INFO. It reports whether replicas are missed, and whether they are given up just now.
func (r *replicas) note(info map[string]string, witnessed bool) (missed, givenUp bool) {
	online := 0
	for name, value := range info {
		_, lag, _ := strings.Cut(value, "lag=")
		lag, _, _ = strings.Cut(lag, ",")
		if seconds, _ := strconv.Atoi(lag); strings.HasPrefix(name, "slave") && strings.Contains(value, "state=online") && seconds <= mostLag {
			online++
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case online >= r.needed:
	case !witnessed && info["master_replid"] != r.history: // another master has the address
	case r.missedSince.IsZero():
		r.missedSince = time.Now()
		return true, false
	case witnessed && r.vouched.Sub(r.missedSince) < settleTime, !witnessed && time.Since(r.missedSince) < unwitnessedTime:
		return true, false
	default:
		givenUp = true
	}
	r.known, r.history, r.needed, r.missedSince = true, info["master_replid"], online, time.Time{}
	return false, givenUp
}

func (r *replicas) state() (needed int, known bool, vouched time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.needed, r.known, r.vouched
}

func (s *Store) readReplicas(ctx context.Context, m *master) error {
	// A server that refuses INFO is taken to have no replicas.
	info, err := readInfo(ctx, m.client, "replication", "memory")
	if err != nil && !redis.HasErrorPrefix(err, "NOPERM") && !redis.HasErrorPrefix(err, "unknown command") {
		return err
	}
	s.noteMemory(m, info)
	missed, givenUp := m.replicas.note(info, s.witnesses.doubts != nil)
	if missed {
		s.doubt()
	}
	if needed, _, _ := m.replicas.state(); givenUp {
		s.log.Warn().Msgf("Redis at %s has lost a replica; writes now wait for the %d that it has", m.addr, needed)
	}
	return nil
}

// replicasNeeded returns how many replicas must confirm a durable write on a master.
func (s *Store) replicasNeeded(ctx context.Context, m *master) (int, error) {
	needed, known, vouched := m.replicas.state()
	if !known {
		if err := s.readReplicas(ctx, m); err != nil {
			return 0, err
		}
		needed, _, vouched = m.replicas.state()
	}
	// A Cluster's master stops by itself when it is cut off from the others. Sentinel's does not.
	if needed == 0 && s.target.masterName != "" && time.Since(vouched) > settleTime {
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

// sendAndWait runs a script, and waits on the same connection until so many replicas have its writes.
func sendAndWait(ctx context.Context, m *master, needed int, args []any) (Reply, error) {
	pipe := m.client.Pipeline()
	result, wait := pipe.Do(ctx, args...), pipe.Do(ctx, "wait", needed, replicaWaitMS)
	if _, err := pipe.Exec(ctx); err != nil {
		if result.Err() == nil && strings.Contains(err.Error(), "replica instances") {
			return nil, errNoReplica // the master has just become a replica
		}
		return nil, err
	}
	if confirmed, _ := wait.Int(); confirmed < needed {
		return nil, errNoReplica
	}
	return result.Slice()
}
