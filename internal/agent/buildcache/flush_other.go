//go:build !linux

package buildcache

// flush has nothing to keep safe where no agent runs.
func flush(string) error { return nil }
