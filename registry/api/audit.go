package api

// AuditEntry records one thing that a key was used to do.
type AuditEntry struct {
	At Time `json:"at"`
	// Actor is the name of the key or of the person, and ActorID the id of that key or session.
	Actor   string `json:"actor"`
	ActorID string `json:"actor_id,omitempty"`
	Action  string `json:"action"`
	// Target is a fleet, "fleet/room", "fleet/room/player", or the name of a key.
	Target string `json:"target"`
	Detail string `json:"detail,omitempty"`
}

// AuditQuery filters and pages an environment's audit log.
type AuditQuery struct {
	Fleet  string
	Limit  int
	Cursor string
}

// AuditPage is a page of the audit log, newest first.
type AuditPage struct {
	Entries    []AuditEntry `json:"entries"`
	NextCursor *string      `json:"next_cursor"`
}
