// Package loadtest is `usher load`: it plays a scenario against usher's HTTP API, measures it, and checks the answers.
//
// The packages below it are usher's simulator. Package farm has the servers and simagent the machines, both of which
// the benchmark uses too, and studio is the scenario of `usher demo`.
package loadtest
