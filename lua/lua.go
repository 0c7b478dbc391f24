// Package lua holds usher's Redis scripts, one file for each operation, in a folder for each area.
//
// An area's rules lie in its own lib/, and what all areas stand on in the lib/ here. A script takes
// such a module by its path, as in require("seats.lib.holds"). lib/operation.lua has the frame of a script.
package lua

import "embed"

// Files are the scripts and their modules. Which there are, and what they take, may change in any release.
//
//go:embed */*.lua */lib/*.lua
var Files embed.FS
