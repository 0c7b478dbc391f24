//go:build linux

package hosting

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	// The test cache sees only what a test imports, and not what it builds.
	_ "github.com/usher-rooms/usher/internal/cli"
	_ "github.com/usher-rooms/usher/registry/gameserver"
)

// binaries is the folder of usher, examplegame and stock.
var binaries string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are cores. The command line still wins.
	flag.Set("test.parallel", "6")
	binaries = harness.Build("../../cmd/usher", "../../cmd/examplegame", "./testdata/stock", "./testdata/tunnel")
	defer os.RemoveAll(binaries)
	defer closeCluster()
	m.Run()
}

func binary(name string) string {
	os.ReadDir("../../cmd/" + name) // so that a change there voids a cached result
	os.ReadDir("testdata/" + name)
	return filepath.Join(binaries, name)
}
