package api

// Role says what a key may do.
type Role string

// The roles.
const (
	RoleViewer     Role = "viewer"
	RoleServer     Role = "server"
	RoleMatchmaker Role = "matchmaker"
	RoleAgent      Role = "agent"
	RoleAdmin      Role = "admin"
	// RoleModerator views, kicks and removes players, and closes rooms.
	RoleModerator Role = "moderator"
	// RoleDeployer views, uploads, deploys and rolls back.
	RoleDeployer Role = "deployer"
)

// KeyRequest asks for a new key. Env and Fleet, if set, confine it.
type KeyRequest struct {
	Name  string `json:"name"`
	Role  Role   `json:"role"`
	Env   string `json:"env,omitempty" lenient:"scope"`
	Fleet string `json:"fleet,omitempty" lenient:"scope"`
	// ExpiresAt, if set, is when it stops working.
	ExpiresAt *Time `json:"expires_at,omitempty"`
}

// Key describes an API key.
type Key struct {
	ID string `json:"id"`
	// Key is the secret. It is set once, in the reply that made the key.
	Key   string `json:"key,omitempty"`
	Name  string `json:"name"`
	Role  Role   `json:"role"`
	Env   string `json:"env,omitempty"`
	Fleet string `json:"fleet,omitempty"`
	// Source is "api"; "flag" or "file" for a key that only its front end's owner can revoke; "process";
	// or "session" for a person who has signed in to the dashboard.
	Source    string `json:"source"`
	CreatedAt *Time  `json:"created_at,omitempty"`
	ExpiresAt *Time  `json:"expires_at,omitempty"`
	// LastUsedAt is right to a minute or two. Only the list of keys has it.
	LastUsedAt *Time `json:"last_used_at,omitempty"`
}

// KeyList holds the keys within the caller's reach.
type KeyList struct {
	Keys []Key `json:"keys"`
}
