// Package shim is the parent of one game server, on Linux. It outlives the agent, confines the server and keeps its
// log, stops its whole tree when asked, and records how it ended.
//
// A shim is the usher binary, run again under another name. It takes over while packages are
// still being initialised, since the rest of usher would cost each shim tens of milliseconds and
// megabytes. That works as long as this package imports little.
package shim
