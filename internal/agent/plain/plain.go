// Package plain runs game servers as plain processes, each under a shim that outlives the agent.
package plain

import "github.com/rs/zerolog"

// Options configures a [Runtime].
type Options struct {
	// RunAs is the name or number of the user that servers run as, or "" for the agent's own, unless that is root.
	RunAs string
	// Hidden has the files and folders that no server may open, but for its own within them.
	Hidden []string
	Log    zerolog.Logger
}
