// Package faults breaks things under real programs that are under load, and checks usher's promises.
// docs/faults.md has the method.
package faults
