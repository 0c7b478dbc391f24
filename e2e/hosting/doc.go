// Package hosting tests hosting from end to end: real front ends, agents and game servers on a real Redis.
package hosting
