// Package auth knows the API keys: who a key is, and what it reaches. Only
// hashes are stored.
package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/usher-rooms/usher/internal/server/throttle"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	secretPrefix = "usher_"
	// trustFor is how long a front end believes what Redis said of a key, and
	// so how long a key revoked on another front end may still work here.
	trustFor = 3 * time.Second
	// mostCached leaves room for the keys of many processes beside those that admins made.
	mostCached = 10 * limits.Keys
)

// Key is a key that was presented and found.
type Key struct {
	api.Key
	// Process is set for the key of a hosted process, which is good for its own rooms alone.
	Process string
	// noted is set while its last use waits to be recorded.
	noted atomic.Bool
}

// Reach returns what the key is confined to.
func (k *Key) Reach() store.Reach { return store.Reach{Env: k.Env, Fleet: k.Fleet} }

// SeesSecrets reports whether the key may read deployments' env, and output that is not masked.
// A deployer must, since each deployment repeats what the last one had.
func (k *Key) SeesSecrets() bool { return k.Role == api.RoleAdmin || k.Role == api.RoleDeployer }

// SeesConfigs reports whether the key may read rooms' configs, which often hold a password.
func (k *Key) SeesConfigs() bool { return k.Role == api.RoleAdmin || k.Role == api.RoleMatchmaker }

// Reaches reports whether the key is not confined away from this environment
// and fleet. An empty fleet asks only about the environment.
func (k *Key) Reaches(env, fleet string) bool {
	return k.covers(env, cmp.Or(fleet, k.Fleet))
}

// CheckReach is [Key.Reaches] with a refusal.
func (k *Key) CheckReach(env, fleet string) error {
	if k.Reaches(env, fleet) {
		return nil
	}
	return api.ErrForbidden.Errorf("this key is confined to environment %s and fleet %s", cmp.Or(k.Env, "(any)"), cmp.Or(k.Fleet, "(any)"))
}

// CheckRole refuses a key that is neither an admin's nor has one of the roles.
func (k *Key) CheckRole(roles []api.Role) error {
	if k.Role == api.RoleAdmin || slices.Contains(roles, k.Role) {
		return nil
	}
	return api.ErrForbidden.Errorf("a key or session with the role %s cannot do this; it takes one of %v", k.Role, append(slices.Clone(roles), api.RoleAdmin))
}

// Caller returns who acts with the key.
func (k *Key) Caller() store.Caller {
	return store.Caller{Actor: k.Name, ID: k.ID, KeyID: k.ID, Confined: k.Env != "", SeesSecrets: k.SeesSecrets(), Process: k.Process}
}

// covers reports whether the key reaches all that another does.
func (k *Key) covers(env, fleet string) bool {
	return k.Reach().Covers(store.Reach{Env: env, Fleet: fleet})
}

type hash [sha256.Size]byte

func (h hash) String() string { return hex.EncodeToString(h[:]) }

// NewSecret makes the secret of a key.
func NewSecret() string { return secretPrefix + store.RandomID(24) }

// Keyring finds keys: the one from the flag, those in the keys file, and those in Redis.
type Keyring struct {
	store      *store.Store
	flag       map[hash]*Key
	file       atomic.Pointer[map[hash]*Key]
	processKey func(context.Context, store.Caller, string) (*api.Key, error)

	mu      sync.RWMutex
	cache   map[hash]cached
	lookups singleflight.Group

	// grants has the rules by which people may be signed in, and uses a use for each key that is noted.
	grants []string
	uses   sync.Map

	rate        *throttle.Limiter[string]
	rateLimited atomic.Uint64
}

type cached struct {
	key  *Key
	read time.Time
}

// New returns a keyring with the keys in Redis.
func New(s *store.Store) *Keyring {
	ring := &Keyring{store: s, cache: map[hash]cached{}}
	ring.file.Store(&map[hash]*Key{})
	return ring
}

// SetAdminKey adds the admin key of this front end. It must come before the first request.
func (r *Keyring) SetAdminKey(secret string) {
	key := &Key{Key: api.Key{ID: "admin", Name: "admin", Role: api.RoleAdmin, Source: "flag"}}
	r.flag = map[hash]*Key{sha256.Sum256([]byte(secret)): key}
}

// SetProcessKeys says how to find the key of a hosted process, or nil. It must come before the first request.
func (r *Keyring) SetProcessKeys(find func(ctx context.Context, asker store.Caller, secret string) (*api.Key, error)) {
	r.processKey = find
}

var errUnknownKey = api.ErrUnauthorized.Errorf("the key is unknown or was revoked")

// Find returns the key with this secret, or unauthorized.
func (r *Keyring) Find(ctx context.Context, secret []byte) (*Key, error) {
	key, err := r.find(ctx, secret)
	if err != nil {
		return nil, err
	} else if key.ExpiresAt != nil && !time.Now().Before(key.ExpiresAt.Time) {
		return nil, api.ErrUnauthorized.Errorf("the key or session expired at %s", key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	r.noteUse(key)
	return key, nil
}

func (r *Keyring) find(ctx context.Context, secret []byte) (*Key, error) {
	sum := hash(sha256.Sum256(secret))
	r.mu.RLock()
	known := r.cache[sum]
	r.mu.RUnlock()
	if known.key != nil && time.Since(known.read) < trustFor {
		return known.key, nil
	}
	if key := cmp.Or(r.flag[sum], (*r.file.Load())[sum]); key != nil {
		return key, nil
	}
	if !strings.HasPrefix(string(secret), secretPrefix) {
		return nil, errUnknownKey
	}
	// A flood of keys that are made up must not keep those in use from being read again.
	asker := store.Caller{Stranger: known.key == nil}
	key, err, _ := r.lookups.Do(sum.String(), func() (any, error) { return r.read(ctx, asker, sum, string(secret)) })
	return key.(*Key), err
}

// Recheck returns a check for a reply that stays open. It fails when the key that was found for a
// secret no longer lets its holder read on in a fleet, or Redis cannot say.
func (r *Keyring) Recheck(secret []byte, found *Key, fleet store.Fleet) func() error {
	secret = bytes.Clone(secret)
	return func() error {
		key, err := r.Find(context.Background(), secret)
		if err == nil && (key.Role != found.Role || !key.Reaches(fleet.Env, fleet.Name)) {
			return api.ErrForbidden
		}
		return err
	}
}

// look returns the key that the store has for a secret, or nil.
func (r *Keyring) look(ctx context.Context, asker store.Caller, sum hash, secret string) (*Key, error) {
	if r.processKey != nil {
		if key, err := r.processKey(ctx, asker, secret); err != nil {
			return nil, err
		} else if key != nil {
			return &Key{Key: *key, Process: key.ID}, nil
		}
	}
	found, err := readKeys.Run(ctx, r.store.As(asker), store.Global, store.Request{"hash": sum.String(), "id": sessionID(sum)})
	if err != nil || len(found.Keys) == 0 {
		return nil, err
	}
	d := found.Keys[0]
	if d.Grant != "" && (d.Hash != sum.String() || !slices.Contains(r.grants, d.Grant)) {
		return nil, nil
	}
	return &Key{Key: d.shown()}, nil
}

func (r *Keyring) read(ctx context.Context, asker store.Caller, sum hash, secret string) (*Key, error) {
	started := time.Now()
	key, err := r.look(ctx, asker, sum, secret)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if key == nil {
		delete(r.cache, sum)
		return nil, errUnknownKey
	}
	if len(r.cache) > mostCached {
		clear(r.cache)
	}
	r.cache[sum] = cached{key, started}
	return key, nil
}

// checkNew is [checkRequest] for a key that is being made.
func checkNew(request api.KeyRequest) error {
	if request.ExpiresAt != nil && request.ExpiresAt.Before(time.Now()) {
		return limits.Field("expires_at", errors.New("has passed already"))
	}
	return checkRequest(request)
}

// checkRequest checks the description of a key, from a request or from the keys file.
func checkRequest(request api.KeyRequest) error {
	roles := []api.Role{api.RoleViewer, api.RoleServer, api.RoleMatchmaker, api.RoleAgent, api.RoleModerator, api.RoleDeployer, api.RoleAdmin}
	return cmp.Or(
		limits.Field("name", limits.CheckID(request.Name)),
		limits.Field("role", cmp.Or(limits.CheckID(string(request.Role)), limits.OneOf(request.Role, roles...))),
		limits.Field("env", limits.Optional(limits.CheckName, request.Env)),
		limits.Field("fleet", limits.Optional(limits.CheckName, request.Fleet)),
	)
}
