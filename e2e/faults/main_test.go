//go:build linux

package faults

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	// The test cache sees only what a test imports, and not what it builds.
	_ "github.com/usher-rooms/usher/internal/cli"
	_ "github.com/usher-rooms/usher/internal/cli/demo/examplegame"
)

var (
	// binaries is the folder of usher and examplegame.
	binaries string
	// seed decides what each client asks for. How requests interleave is up to the machine.
	seed uint64
	// wanted is the number of operations that the long form checks at least. It is 0 in the short form.
	wanted uint64
)

func TestMain(m *testing.M) {
	// The short form mostly waits, so more rows fit than there are cores. The command line still wins.
	flag.Set("test.parallel", "6")
	seed, wanted = setting("USHER_FAULTS_SEED", uint64(rand.Uint32())), setting("USHER_FAULTS_OPERATIONS", 0)
	fmt.Printf("USHER_FAULTS_SEED=%d\n", seed)
	redis.SetLogger(quiet{})
	binaries = harness.Build("../../cmd/usher", "../../cmd/examplegame")
	code := m.Run()
	os.RemoveAll(binaries)
	if checked := printCounts(); checked < int(wanted) && flag.Lookup("test.run").Value.String() == "" {
		fmt.Printf("FAIL: %d operations were checked, of %d wanted\n", checked, wanted)
		code = 1
	}
	os.Exit(code)
}

// quiet keeps go-redis from logging each dial of a node that a test has killed.
type quiet struct{}

func (quiet) Printf(context.Context, string, ...any) {}

func setting(variable string, fallback uint64) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(variable), fmt.Sprint(fallback)), 10, 64)
	if err != nil {
		fmt.Printf("%s is not a whole number\n", variable)
		os.Exit(2)
	}
	return n
}

func long() bool { return wanted > 0 }

// parallel holds only in the short form. In the long one, each row has the machine to itself.
func parallel(t *testing.T) {
	if !long() {
		t.Parallel()
	}
}

func binary(name string) string {
	os.ReadDir("../../cmd/" + name) // so that a change there voids a cached result
	return filepath.Join(binaries, name)
}
