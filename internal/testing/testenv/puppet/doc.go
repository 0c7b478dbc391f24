// Package puppet makes a test binary a small game server on Linux, which does as it is told.
package puppet
