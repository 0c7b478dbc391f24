package auth

import (
	"context"
	"crypto/sha256"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const sessionPrefix, mostSessions = "session_", 5000

var (
	startSession = store.NewScript[store.Done]("admin/start_session", store.Durable)
	endSession   = store.NewScript[store.Done]("admin/end_session", store.Durable)
)

func sessionID(sum hash) string { return sessionPrefix + sum.String()[:16] }

// SetGrants names the rules by which people are signed in. A session works only while its own is among them.
// It must come before the first request.
func (r *Keyring) SetGrants(grants []string) { r.grants = grants }

// CheckGrant refuses a role or a reach that no key could have.
func CheckGrant(role api.Role, env, fleet string) error {
	return checkRequest(api.KeyRequest{Name: "anyone", Role: role, Env: env, Fleet: fleet})
}

// StartSession returns the secret of a key for a person. The note is for the audit log.
func (r *Keyring) StartSession(ctx context.Context, person api.KeyRequest, grant, note string) (string, error) {
	if err := checkNew(person); err != nil {
		return "", err
	}
	secret := NewSecret()
	sum := hash(sha256.Sum256([]byte(secret)))
	d := describe(sessionID(sum), person)
	d.Hash, d.Grant, d.Note = sum.String(), grant, d.Note+", "+note
	caller := store.Caller{Actor: d.Name, ID: d.ID, KeyID: d.ID}
	return secret, startSession.Do(ctx, r.store.As(caller), store.Global, store.Request{"description": d, "most": mostSessions})
}
