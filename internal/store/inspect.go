package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/registry/api"
)

const oldestRedis = 7

// inspect checks at start that this Redis can hold usher's data.
func (s *Store) inspect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.client.Ping(ctx).Err(); err != nil {
		var refused redis.Error
		if errors.As(err, &refused) {
			return fmt.Errorf("%s refused the connection: %w; check the user and password in the URL", s, err)
		}
		return fmt.Errorf("%s is unreachable: %w", s, err)
	}
	if s.embedded == nil {
		if err := s.inspectServer(ctx); err != nil {
			return err
		}
	}
	_, err := s.Fleets(ctx, "-")
	var refusal *api.Error
	if errors.As(err, &refusal) {
		return errors.New(refusal.Message)
	}
	return err
}

func (s *Store) inspectServer(ctx context.Context) error {
	info, err := s.info(ctx)
	if err != nil {
		s.log.Warn().Err(err).Msgf("%s refuses INFO, so its version, eviction policy and replicas are unchecked", s)
		return nil
	}
	version, policy := info["redis_version"], info["maxmemory_policy"]
	major, _, _ := strings.Cut(version, ".")
	if n, err := strconv.Atoi(major); err == nil && n < oldestRedis {
		return fmt.Errorf("%s is version %s, which is too old; usher needs %d.0 or later", s, version, oldestRedis)
	}
	if info["role"] == "slave" {
		return fmt.Errorf("%s is a replica; give usher the address of its master", s)
	}
	if strings.HasPrefix(policy, "allkeys-") {
		return fmt.Errorf("%s evicts keys (%s); set maxmemory-policy to noeviction", s, policy)
	}
	if policy != "" && policy != "noeviction" {
		s.log.Warn().Msgf("%s evicts keys that have a TTL (%s). usher's have none, but noeviction is the tested maxmemory-policy", s, policy)
	}
	s.noteReplicas(info)
	return nil
}

func (s *Store) info(ctx context.Context, sections ...string) (map[string]string, error) {
	text, err := s.client.Info(ctx, sections...).Result()
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), ":"); found {
			fields[name] = value
		}
	}
	return fields, err
}

// noteReplicas notes whether a replica is ready to confirm writes.
func (s *Store) noteReplicas(info map[string]string) {
	online := false
	for name, value := range info {
		online = online || strings.HasPrefix(name, "slave") && strings.Contains(value, "state=online")
	}
	s.hasReplicas.Store(online)
}

func (s *Store) watchReplicas(ctx context.Context) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		call, cancel := context.WithTimeout(ctx, callTimeout)
		if info, err := s.info(call, "replication"); err == nil {
			s.noteReplicas(info)
		}
		cancel()
	}
}
