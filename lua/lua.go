// Package lua holds usher's Redis scripts, one file for each operation.
//
// A script takes shared parts from lib/ with require("lib.NAME"). Every script gets two arguments
// before its own (lib/args.lua), and its header lists only its own.
package lua

import "embed"

// Files are the scripts and their parts. Which there are, and what they take, may change in any release.
//
//go:embed *.lua lib/*.lua
var Files embed.FS
