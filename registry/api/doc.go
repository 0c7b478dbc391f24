// Package api holds the types and error codes of usher's HTTP API. It imports
// only the standard library.
//
// Durations are whole milliseconds. A program must expect new fields, enum
// values, commands and event types.
package api
