// Package version says which usher this is.
package version

import "runtime/debug"

// given is set by the linker for `make dist VERSION=…`.
var given string

// String returns the version that the build was given, or else the one that Go took from the module or from git.
func String() string {
	if given != "" {
		return given
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Commit returns the commit that was built, with "+dirty" if the tree differed from it; or "" if Go saw no git.
func Commit() (commit string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value[:min(12, len(setting.Value))] + commit
		case setting.Key == "vcs.modified" && setting.Value == "true":
			commit += "+dirty"
		}
	}
	return commit
}
