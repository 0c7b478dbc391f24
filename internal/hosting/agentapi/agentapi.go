// Package agentapi holds what an agent and a front end say to each other.
//
// An agent has two calls under way. With reports, one at a time, it says what
// runs. With a long poll it learns what should. Both can be repeated. Every
// decision about a process's life is the front end's, made on a fresh report.
package agentapi

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

// TokenHeader carries the secret that shows a machine's id to be the caller's own.
const TokenHeader = "Usher-Machine-Token"

// Protocol is what this agent can run. An agent that says none knows only {port} and none of a deployment's
// fields from templates on, and would run such a deployment wrongly.
const Protocol = 2

// ReportEvery is the longest time between two reports of a machine.
const ReportEvery = time.Second

// MachineID returns the id of the machine with a token. name is up to 40 of A-Z a-z 0-9 _ . and -.
func MachineID(name, token string) string { return name + "-" + Hash(token)[:16] }

// OwnsMachine reports whether an id was made from a token.
func OwnsMachine(id, token string) bool {
	return token != "" && strings.HasSuffix(id, MachineID("", token))
}

// Hash returns all that a front end learns of a secret.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// ProcessKeyPrefix starts each [ProcessKey].
const ProcessKeyPrefix = "usher_process~"

// ProcessKey returns the key of a process. It names the process, in whose record its hash is kept.
func ProcessKey(env, fleet, process, secret string) string {
	return ProcessKeyPrefix + env + "~" + fleet + "~" + process + "~" + secret
}

// SplitProcessKey is the reverse of [ProcessKey]. It does not check the names.
func SplitProcessKey(key string) (env, fleet, process string, ok bool) {
	rest, ok := strings.CutPrefix(key, ProcessKeyPrefix)
	parts := strings.SplitN(rest, "~", 4)
	if !ok || len(parts) != 4 {
		return "", "", "", false
	}
	return parts[0], parts[1], parts[2], true
}
