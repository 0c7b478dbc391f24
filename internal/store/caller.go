package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
)

// Caller says on whose behalf an operation runs.
type Caller struct {
	// Actor is the name for the audit log, and ID keeps one caller's idempotency keys from another's.
	Actor, ID      string
	IdempotencyKey string
	// KeyID is the id of the caller's API key, if there is one.
	KeyID string
	// Confined is set for a caller who may not learn of what spans environments.
	Confined bool
	// SeesSecrets is set for a caller who gets a process's output unmasked.
	SeesSecrets bool
	// Keyless is set for a player or a stranger.
	Keyless bool
	// Process is set for a hosted process, which may act only on its own rooms.
	Process string
	// Stranger is set for looking up what anyone could have made up, such as a key. All such calls
	// share the limit of one fleet, whichever fleets they name.
	Stranger bool
}

// Operation returns the argument under which a script keeps its outcome
// (lua/lib/expiring.lua). request is all that tells this operation from another.
func (s *Store) Operation(script *ListScript, request ...any) string {
	caller := &s.Caller
	if caller.IdempotencyKey == "" {
		return RandomID(12) + " "
	}
	return shortHash(caller.ID+" "+caller.IdempotencyKey) + " " + shortHash(script.name+JSON(request))
}

// OperationIfKeyed is [Operation] for a script that keeps an outcome only under an Idempotency-Key.
func OperationIfKeyed[R any](s *Store, script *ListScript, request R) string {
	if s.Caller.IdempotencyKey == "" {
		return " "
	}
	return s.Operation(script, request)
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// RandomID returns so many random bytes as text that is safe in a URL.
func RandomID(bytes int) string {
	raw := make([]byte, bytes)
	rand.Read(raw)
	return base64.RawURLEncoding.EncodeToString(raw)
}
