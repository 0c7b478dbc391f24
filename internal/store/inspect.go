package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/registry/api"
)

// connect finds out what the URL leads to, and its masters.
func (s *Store) connect(ctx context.Context) error {
	if s.target.masterName != "" {
		s.address = fmt.Sprintf("Redis %q of the sentinels at %s", s.target.masterName, strings.Join(s.target.seeds, ", "))
		return s.startDiscovery(ctx, "check master_name, and sentinel_username and sentinel_password if the sentinels ask for them")
	}
	var failures error
	for _, seed := range s.target.seeds {
		client := redis.NewClient(s.target.optionsFor(seed))
		if err := reach(ctx, client); err != nil {
			failures = errors.Join(failures, err, client.Close())
			continue
		}
		mode := modeOf(ctx, client)
		_ = client.Close() // it has nothing to finish
		switch {
		case mode == "standalone" && len(s.target.seeds) == 1:
			s.address = "Redis at " + seed
			s.setMasters(slotRange{addr: seed})
			return nil
		case mode == "sentinel":
			return fmt.Errorf("the server at %s is a sentinel; add ?master_name=NAME to the URL", seed)
		case mode == "standalone":
			return fmt.Errorf("the server at %s is not part of a Cluster; addr in the URL is for a Cluster's nodes, or with master_name for sentinels", seed)
		}
		s.address, s.clustered = "the Redis Cluster at "+seed, true
		s.masters.cluster = s.newClusterClient()
		context.AfterFunc(s.background, func() { _ = s.masters.cluster.Close() })
		return s.startDiscovery(ctx, "a Cluster must be formed before usher starts")
	}
	return failures
}

// ErrTLS is in the error of a start that could not reach Redis over TLS.
var ErrTLS = errors.New("unreachable with TLS, which rediss:// asks for")

func reach(ctx context.Context, client *redis.Client) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	err, name := client.Ping(ctx).Err(), "Redis at "+client.Options().Addr
	var refused redis.Error
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &refused) && client.Options().TLSConfig != nil:
		return fmt.Errorf("%s is %w: %w", name, ErrTLS, err)
	case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET), errors.Is(err, io.EOF):
		// Its own words are lost when it closes with our commands unread.
		return fmt.Errorf("%s closed the connection: %w; it does so if it has no password and is in protected mode, or if it wants rediss://", name, err)
	case !errors.As(err, &refused):
		return fmt.Errorf("%s is unreachable: %w", name, err)
	case kindOf(err) != permanent:
		return fmt.Errorf("%s is not ready: %w", name, err)
	case redis.HasErrorPrefix(err, "SELECT"), redis.HasErrorPrefix(err, "DB index"):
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
	case info["cluster_enabled"] == "1", err != nil && client.ClusterSlots(ctx).Err() == nil: //nolint:staticcheck // see readCluster
		return "cluster"
	}
	return "standalone"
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
	if global, _ := s.masters.of(ctx, Fleet{}); global == nil || global.down.Load() {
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
	if s.embedded != nil {
		return nil
	}
	name := "Redis at " + m.addr
	if err := s.check(ctx, m); err != nil {
		return fmt.Errorf("%s does not answer INFO: %w", name, err)
	}
	if flaw := m.flaw(); flaw != "" {
		return errors.New(name + " " + string(flaw))
	}
	const coverage = "cluster-require-full-coverage"
	if s.clustered && m.client.ConfigGet(ctx, coverage).Val()[coverage] == "yes" {
		s.log.Warn().Msgf("%s stops serving while any other master is down; set %s to no", name, coverage)
	}
	return nil
}

// info is the fields of a server's INFO.
type info map[string]string

// number returns 0 for a field that is missing.
func (i info) number(name string) int64 {
	n, _ := strconv.ParseInt(i[name], 10, 64)
	return n
}

func readInfo(ctx context.Context, client *redis.Client) (info, error) {
	text, err := client.Info(ctx).Result()
	fields := info{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), ":"); found {
			fields[name] = value
		}
	}
	return fields, err
}

// Ping returns unavailable while no master serves, or one is [Store.Unfit]. With one master, a front end is of use to its fleets.
func (s *Store) Ping(ctx context.Context) (err error) {
	if err := s.Unfit(); err != nil {
		return err
	}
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
