// Package lua holds usher's Redis scripts, one file for each operation, in a folder for each area.
//
// An area's rules lie in its own lib/, and what all areas stand on in the lib/ here. A script takes
// such a part by its path, as in require("seats.lib.holds"). Every script gets two arguments before
// its own (lib/args.lua), and its header lists only its own.
package lua

import "embed"

// Files are the scripts and their parts. Which there are, and what they take, may change in any release.
//
//go:embed */*.lua */lib/*.lua
var Files embed.FS
