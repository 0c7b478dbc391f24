// Package loadtest drives usher through its HTTP API with simulated game servers and players.
//
// It is a part of the usher command and not for import: its names may change in any release.
// [Run] is `usher load`, whose servers are in internal/farm. [Studio] is the script of `usher demo`,
// whose richer and dearer models are in internal/sim.
package loadtest
