//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/client"
)

func TestLoadCommand(t *testing.T) {
	_, export, curls := firstRun(t)
	url, key := "http://"+address.FindString(curls[0]), strings.TrimPrefix(export, "export USHER_KEY=")
	dir := t.TempDir()
	command := func(line string) *exec.Cmd {
		cmd := usher(strings.Fields("load " + line)...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "USHER_URL="+url, "USHER_KEY="+key)
		return cmd
	}
	exits := func(t *testing.T, code int, line string, parts ...string) {
		t.Helper()
		cmd := command(line)
		out, _ := cmd.CombinedOutput()
		for _, part := range parts {
			if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), part) {
				t.Fatalf("%s: want exit %d and %q, got %d:\n%s", line, code, part, cmd.ProcessState.ExitCode(), out)
			}
		}
	}
	read := func(t *testing.T, name string) *result.Report {
		t.Helper()
		text, _ := os.ReadFile(dir + "/" + name)
		report, err := result.Read(strings.NewReader(string(text)))
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	// At the default interval no room goes stale for 15 s, however busy the machine is.
	const steady = "steady --rooms 50 --rooms-per-beat 1 "

	t.Run("thresholds set the exit code, and the reports can be compared", func(t *testing.T) {
		exits(t, 0, steady+"--duration 500ms --json a.json --threshold beat.p99<1h --threshold rooms_held>=50", "PASSED")
		exits(t, 1, steady+"--duration 500ms --json b.json --seed 2 --threshold beat.p99<1ns", "FAILED", `"beat.p99<1ns" failed`)
		if got := read(t, "b.json").Thresholds; len(got) != 1 || got[0].Passed {
			t.Errorf("got %+v", got)
		}
		exits(t, 0, "compare a.json b.json", "beat.p99", "The set-ups differ in --seed.")
	})

	t.Run("Ctrl-C cleans up and reports, though it also ends the reader of the output", func(t *testing.T) {
		cmd := command(steady + "--duration 5m --json c.json --html c.html")
		var summary strings.Builder
		cmd.Stdout = &summary
		progress, _ := cmd.StderrPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { cmd.Process.Kill() })
		awaitLine(progress, "measuring")
		progress.Close()
		cmd.Process.Signal(os.Interrupt)
		cmd.Wait()
		report := read(t, "c.json")
		page, _ := os.ReadFile(dir + "/c.html")
		if !report.Interrupted || !report.Cleanup.Whole || cmd.ProcessState.Success() ||
			!strings.Contains(summary.String(), "INTERRUPTED") || !strings.Contains(string(page), "was interrupted") {
			t.Errorf("%v, %+v\n%s", cmd.ProcessState, report, &summary)
		}
		c, _ := client.New(client.Options{URL: url, Key: key, Env: report.Setup.Env})
		if fleets, err := c.Fleets(t.Context()); err != nil || len(fleets) > 0 {
			t.Errorf("left %v, %v", fleets, err)
		}
	})

	t.Run("bad input stops it with the cause", func(t *testing.T) {
		exits(t, 2, "stedy", "take one of steady")
		exits(t, 2, steady+"--threshold beat.p95<1s", "p99.9")
		exits(t, 2, steady+"--url 127.0.0.1", "URL")
		exits(t, 1, steady+"--key not-a-key-of-this-usher --json d.json", "key")
		if _, err := os.Stat(dir + "/d.json"); err == nil {
			t.Error("a run that sent no load wrote a report")
		}
	})
}

func awaitLine(from io.Reader, prefix string) {
	for lines := bufio.NewScanner(from); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), prefix) {
			return
		}
	}
}
