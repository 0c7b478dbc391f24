// Package loadtest drives usher through its HTTP API with simulated game servers and matchmakers.
// [Run] is `usher load`, for a program that would rather call it than start it.
package loadtest
