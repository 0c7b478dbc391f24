// Package loadtest drives usher through its HTTP API with simulated game servers and players.
//
// It is a part of the usher command and not for import: its names may change in any release.
// The models are in internal/sim. This package holds what schedules them: [Studio], the script of `usher demo`.
package loadtest
