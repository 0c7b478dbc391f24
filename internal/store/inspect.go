package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/registry/api"
)

const oldestRedis = 7

// connect finds out what the URL leads to, and its masters.
func (s *Store) connect(ctx context.Context) error {
	if s.target.masterName != "" {
		s.address = fmt.Sprintf("Redis %q of the sentinels at %s", s.target.masterName, strings.Join(s.target.seeds, ", "))
		return s.findMasters(ctx, "check master_name, and sentinel_username and sentinel_password if the sentinels ask for them")
	}
	var failures error
	for _, seed := range s.target.seeds {
		client := redis.NewClient(s.target.optionsFor(seed))
		if err := reach(ctx, client); err != nil {
			failures = errors.Join(failures, err, client.Close())
			continue
		}
		mode := modeOf(ctx, client)
		if mode == "standalone" && len(s.target.seeds) == 1 {
			s.address = "Redis at " + seed
			s.masterAt(seed, client)
			s.adopt([]share{{0, lastSlot, seed}})
			return nil
		}
		_ = client.Close() // it has nothing to finish
		switch mode {
		case "sentinel":
			return fmt.Errorf("the server at %s is a sentinel; add ?master_name=NAME to the URL", seed)
		case "standalone":
			return fmt.Errorf("the server at %s is not part of a Cluster; addr in the URL is for a Cluster's nodes, or with master_name for sentinels", seed)
		}
		s.address, s.clustered = "the Redis Cluster at "+seed, true
		return s.findMasters(ctx, "a Cluster must be formed before usher starts")
	}
	return failures
}

func reach(ctx context.Context, client *redis.Client) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	err, name := client.Ping(ctx).Err(), "Redis at "+client.Options().Addr
	var refused redis.Error
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &refused) && client.Options().TLSConfig != nil:
		return fmt.Errorf("%s is unreachable with TLS, which rediss:// asks for: %w", name, err)
	case !errors.As(err, &refused):
		return fmt.Errorf("%s is unreachable: %w", name, err)
	case troubleOf(err) != settled:
		return fmt.Errorf("%s is not ready: %w", name, err)
	case strings.Contains(err.Error(), "SELECT") || strings.Contains(err.Error(), "DB index"):
		return fmt.Errorf("%s refused the URL's database: %w", name, err)
	}
	return fmt.Errorf("%s refused the connection: %w; check the user and password in the URL", name, err)
}

// modeOf returns standalone, cluster or sentinel.
func modeOf(ctx context.Context, client *redis.Client) string {
	ctx, cancel := bounded(ctx)
	defer cancel()
	info, err := readInfo(ctx, client)
	switch {
	case info["redis_mode"] == "sentinel", info["server_mode"] == "sentinel":
		return "sentinel"
	case info["cluster_enabled"] == "1", err != nil && client.ClusterSlots(ctx).Err() == nil: //nolint:staticcheck // see ask
		return "cluster"
	}
	return "standalone"
}

func (s *Store) findMasters(ctx context.Context, advice string) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	s.witnesses = witnesses{clients: map[string]*redis.Client{}, doubts: make(chan struct{}, 1)}
	s.callWitnesses(s.target.seeds)
	if err := s.survey(ctx); err != nil {
		s.callWitnesses(nil)
		return fmt.Errorf("found no master for %s (%w); %s", s, err, advice)
	}
	s.stopped.Go(s.keepSurveying)
	return nil
}

// inspect checks at start that each master can hold usher's data. A Cluster serves with some of
// them away, and those are checked when they answer.
func (s *Store) inspect(ctx context.Context) error {
	var checks errgroup.Group
	all := s.masters.all()
	away := make(chan error, len(all))
	for _, m := range all {
		checks.Go(func() error {
			if err := reach(ctx, m.client); err != nil {
				if away <- err; len(away) == len(all) {
					return err
				}
				s.markDown(m, err)
				return nil
			}
			ctx, cancel := bounded(ctx)
			defer cancel()
			return s.inspectMaster(ctx, m)
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	if global, _ := s.masters.of(s.slotOf(Fleet{})); global == nil || global.down.Load() {
		return nil
	}
	_, err := s.Fleets(ctx, "-")
	var refusal *api.Error
	if errors.As(err, &refusal) {
		return errors.New(refusal.Message)
	}
	return err
}

func (s *Store) inspectMaster(ctx context.Context, m *master) error {
	if m.inspected.Swap(true) || s.embedded != nil {
		return nil
	}
	name := "Redis at " + m.addr
	info, err := readInfo(ctx, m.client)
	if err != nil {
		s.log.Warn().Err(err).Msgf("%s refuses INFO, so its version, eviction policy and replicas are unchecked", name)
		return nil
	}
	version, policy := info["redis_version"], info["maxmemory_policy"]
	major, _, _ := strings.Cut(version, ".")
	if n, err := strconv.Atoi(major); err == nil && n < oldestRedis {
		return fmt.Errorf("%s is version %s, which is too old; usher needs %d.0 or later", name, version, oldestRedis)
	}
	if info["role"] == "slave" && s.witnesses.doubts == nil {
		return fmt.Errorf("%s is a replica; give usher the address of its master", name)
	}
	if strings.HasPrefix(policy, "allkeys-") {
		return fmt.Errorf("%s evicts keys (%s); set maxmemory-policy to noeviction", name, policy)
	}
	if policy != "" && policy != "noeviction" {
		s.log.Warn().Msgf("%s evicts keys that have a TTL (%s). usher's have none, but noeviction is the tested maxmemory-policy", name, policy)
	}
	const coverage = "cluster-require-full-coverage"
	if s.clustered && m.client.ConfigGet(ctx, coverage).Val()[coverage] == "yes" {
		s.log.Warn().Msgf("%s stops serving while any other master is down; set %s to no", name, coverage)
	}
	m.replicas.note(info, s.witnesses.doubts != nil)
	return nil
}

func readInfo(ctx context.Context, client *redis.Client, sections ...string) (map[string]string, error) {
	text, err := client.Info(ctx, sections...).Result()
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), ":"); found {
			fields[name] = value
		}
	}
	return fields, err
}

// Ping returns unavailable while no master serves. With one, a front end is of use to its fleets.
func (s *Store) Ping(ctx context.Context) (err error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	all := s.masters.all()
	answers := make(chan error, len(all))
	for _, m := range all {
		go func() { answers <- s.ping(ctx, m) }()
	}
	for range all {
		if err = <-answers; err == nil {
			break
		}
	}
	return s.judge("ping", err)
}

func (s *Store) ping(ctx context.Context, m *master) error {
	if !s.clustered {
		return m.client.Ping(ctx).Err()
	}
	state, err := m.client.ClusterInfo(ctx).Result()
	if err == nil && !strings.Contains(state, "cluster_state:ok") {
		return errNoMaster
	}
	return err
}
