//go:build unix

package main

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
)

//go:embed wrk/*.lua
var scripts embed.FS

// load is what one run of wrk did.
type load struct {
	// sent counts the requests that were begun, answered those that got any
	// answer, and refused those among them whose status was 400 or more.
	sent, answered, refused int
	took                    time.Duration
}

func (l load) rate() float64 { return float64(l.answered) / l.took.Seconds() }

// wrk loads a server with a script from wrk/, which gets the key, the path and args.
func (r *rig) wrk(script, address, path, key string, args ...any) load {
	own, shared := must.Get(scripts.ReadFile("wrk/"+script)), must.Get(scripts.ReadFile("wrk/done.lua"))
	file := filepath.Join(r.dir, script)
	check(os.WriteFile(file, append(own, shared...), 0o600))
	command := []string{
		"--threads", "1", "--connections", strconv.Itoa(r.connections), "--timeout", "10s",
		"--duration", strconv.Itoa(int(r.duration.Seconds())), "--script", file, "http://" + address, "--", key, path,
	}
	for _, arg := range args {
		command = append(command, fmt.Sprint(arg))
	}
	out, err := exec.CommandContext(r.ctx, "wrk", command...).CombinedOutput()
	if err != nil {
		failf("wrk: %w: %s", err, out)
	}
	var l load
	var broken int
	_, result, _ := strings.Cut(string(out), "RESULT ")
	if _, err := fmt.Sscan(result, &l.sent, &l.answered, &l.refused, &broken, &l.took); err != nil || broken > 0 {
		failf("wrk lost connections or gave no result: %s", out)
	}
	l.took *= time.Microsecond
	return l
}
