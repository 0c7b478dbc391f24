package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	createKey = store.NewScript[struct{ Key description }]("admin/create_key", store.Durable)
	revokeKey = store.NewScript[store.Done]("admin/revoke_key", store.Durable)
	readKeys  = store.NewScript[struct {
		Keys []description
		Uses map[string]string
	}]("admin/read_keys")
)

// description is a key as Redis holds it.
type description struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Role    api.Role `json:"role"`
	Env     string   `json:"env"`
	Fleet   string   `json:"fleet"`
	Created string   `json:"created"`
	Expires string   `json:"expires,omitempty"`
	// Note ends its entries in the audit log.
	Note string `json:"note,omitempty"`
	// A session has these two.
	Hash  string `json:"hash,omitempty"`
	Grant string `json:"grant,omitempty"`
}

func describe(id string, request api.KeyRequest) description {
	d := description{ID: id, Name: request.Name, Role: request.Role, Env: request.Env, Fleet: request.Fleet}
	if at := request.ExpiresAt; at != nil {
		d.Expires, d.Note = strconv.FormatInt(at.UnixMilli(), 10), " until "+at.UTC().Format(time.RFC3339)
	}
	return d
}

func (d description) shown() api.Key {
	key := api.Key{ID: d.ID, Name: d.Name, Role: d.Role, Env: d.Env, Fleet: d.Fleet, Source: "api", CreatedAt: new(record.Time(d.Created))}
	if d.Expires != "" {
		key.ExpiresAt = new(record.Time(d.Expires))
	}
	if d.Grant != "" {
		key.Source = "session"
	}
	return key
}

// Create makes a key that is no wider than the one that asks.
func (r *Keyring) Create(ctx context.Context, by *Key, idempotencyKey string, request api.KeyRequest) (api.Key, error) {
	if err := checkNew(request); err != nil {
		return api.Key{}, err
	}
	if !by.covers(request.Env, request.Fleet) {
		return api.Key{}, api.ErrForbidden.Errorf("a key cannot be wider than the one that makes it, which has env %q and fleet %q", by.Env, by.Fleet)
	}
	secret, id := NewSecret(), "key_"+strings.ToLower(rand.Text()[:16])
	caller := by.Caller()
	caller.IdempotencyKey = idempotencyKey
	reply, err := createKey.Run(ctx, r.store.As(caller), store.Global, store.Request{
		"description": describe(id, request),
		"hash":        hash(sha256.Sum256([]byte(secret))).String(), "most": limits.Keys,
	}.For(request))
	if err != nil {
		return api.Key{}, err
	}
	key := reply.Key.shown()
	// Under an Idempotency-Key the answer may be an earlier key, whose secret is gone.
	if key.ID == id {
		key.Key = secret
	}
	return key, nil
}

// List returns the keys and sessions that are no wider than the one that asks, by name.
func (r *Keyring) List(ctx context.Context, by *Key) ([]api.Key, error) {
	r.recordUses(ctx)
	found, err := readKeys.Run(ctx, r.store, store.Global, store.Request{"hash": ""})
	if err != nil {
		return nil, err
	}
	keys := r.local()
	for _, d := range found.Keys {
		if key := d.shown(); d.Grant == "" || key.ExpiresAt.After(time.Now()) && slices.Contains(r.grants, d.Grant) {
			keys = append(keys, key)
		}
	}
	keys = slices.DeleteFunc(keys, func(k api.Key) bool { return !by.covers(k.Env, k.Fleet) })
	for i, key := range keys {
		if at := found.Uses[key.ID]; at != "" {
			keys[i].LastUsedAt = new(record.Time(at))
		}
	}
	slices.SortFunc(keys, func(a, b api.Key) int { return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID)) })
	return keys, nil
}

// local returns the keys from the flag and the file.
func (r *Keyring) local() []api.Key {
	var keys []api.Key
	for _, set := range []map[hash]*Key{r.flag, *r.file.Load()} {
		for key := range maps.Values(set) {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

// Revoke ends a key in Redis, or a session, that is no wider than the one that asks.
func (r *Keyring) Revoke(ctx context.Context, by *Key, id string) error {
	for _, key := range r.local() {
		if key.ID == id && by.covers(key.Env, key.Fleet) {
			return api.ErrForbidden.Errorf("this key comes from a front end's %s, and can be removed only there", key.Source)
		}
	}
	script := revokeKey
	if strings.HasPrefix(id, sessionPrefix) {
		script = endSession
	}
	if err := script.Do(ctx, r.store.As(by.Caller()), store.Global, store.Request{"id": id, "reach": by.Reach()}); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.cache, func(_ hash, c cached) bool { return c.key.ID == id })
	return nil
}
