package manual

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// reading is how a page is followed. One that has none is run as it stands.
type reading struct {
	// given is what the page's text tells its reader to have.
	given string
	// swaps are pairs of a text and its stand-in: for what the reader fills in, and for sizes.
	swaps []string
	// shows are patterns that the output must have.
	shows []string
	// elsewhere names the tests that run the page's commands, or the same steps, in place of this one.
	elsewhere string
}

var readings = map[string]reading{
	"README.md": {
		swaps: []string{"go test ./...", "go list ./cmd/..."},
		shows: []string{"simulated studio", `"player":"ada","ticket"`},
	},
	"docs/backups.md": {
		given: "usher serve; usher fleets set arena --hold 20s",
		swaps: []string{"usher import", "usher serve --data-dir empty; usher import", "none of its fleets", "\nusher fleets show arena"},
		shows: []string{`hold\S* +20s`},
	},
	"docs/cli.md": {
		given: "usher demo; await shows current usher deployments number-hunt; cp $(type -P examplegame) server",
		swaps: []string{"USHER_KEY=…", "USHER_KEY", "--port {port}\n", "--port {port} --no-sdk\nawait usher rooms show arena/eu-1\n", "powershell have scripts too", "\ncomplete -p usher"},
		shows: []string{"ironclad/", `tcp 127\.0\.0\.1:\d+`, "__start_usher"},
	},
	"docs/events.md": {
		given: "usher serve; beat",
		shows: []string{`data: \{.*"room.created"`, `"url":"https://matchmaker.example.com/usher"`},
	},
	"docs/game-servers.md": {
		given: "usher serve",
		swaps: []string{" &", "", "usher fleets set", "await usher rooms show guess/guess-7777; usher fleets set", "$TICKET    #", "$TICKET <<<end #",
			"curl http://127.0.0.1:8480/results", "await shows guess-7777 curl http://127.0.0.1:8480/results"},
		shows: []string{`\{"player":"ada"\}`, "welcome ada"},
	},
	"docs/hathora.md": {
		given: "redis db; certificate; export USHER_URL=http://127.0.0.1:8470",
		swaps: []string{"--runtime container", "", "app-…", "app-arena", "secret-…", "secret-of-the-players-tokens"},
		shows: []string{`"region":"Frankfurt"`, `"appId":"app-arena"`},
	},
	"docs/godot.md":   {elsewhere: "e2e/sdk"},
	"docs/node.md":    {elsewhere: "e2e/sdk"},
	"docs/hosting.md": {elsewhere: "e2e/hosting"},
	"docs/install.md": {elsewhere: "e2e/install"},
	"docs/k6.md":      {elsewhere: "e2e/k6"},
	"docs/load-testing.md": {
		given: "usher serve; export USHER_LOAD_DURATION=1s USHER_LOAD_ROOMS=100 USHER_LOAD_ROOMS_PER_BEAT=1 USHER_LOAD_RESERVATIONS=20",
		swaps: []string{"USHER_KEY=…", "USHER_KEY", "--rooms 100000", "", "p99<100ms", "p99<1m"},
		shows: []string{"(?s)PASSED.*PASSED.*PASSED.*reserve.p99"},
	},
	"docs/machines.md": {
		given: "usher serve; certificate",
		swaps: []string{"https://usher.example.com", "http://usher.example.com:8470"},
		shows: []string{`eu-west.* process`, `"public_host":"eu1.example.com"`},
	},
	"docs/matchmaking.md": {
		given: "usher serve",
		swaps: []string{" &", ""},
		shows: []string{
			`"id":"arena/eu-match-42".*"player":"p8"`, `"name":"eu-match-42"[^\n]*"total":1`,
			`(?s)"team":"blue".*"ada".*"team":"red".*"di".*"team":"red"[^\n]*"flo".*"team":"watch"[^\n]*"gus"`,
		},
	},
	"docs/running.md": {
		given: "redis db; cluster; sentinel; certificate",
		shows: []string{"(?s)https://127.0.0.1:8470.*serving from.*node-1.*serving from.*sentinel-1"},
	},
	"docs/security.md": {given: "usher serve", shows: []string{`(?m)^usher_\S+$`}},
}

// Each page has a network, processes and /etc/hosts of its own, so it can use the default ports, and reaches nothing else.
func isolated(ctx context.Context, args ...string) *exec.Cmd {
	flags := []string{"--net", "--mount", "--pid", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	return exec.CommandContext(ctx, "unshare", append(flags, args...)...)
}

func TestCommandsOfEachPageRun(t *testing.T) {
	for _, program := range []string{"bash", "curl", "ip", "jq", "openssl", "redis-server", "redis-cli"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program, err)
		}
	}
	if err := isolated(t.Context(), "true").Run(); err != nil {
		testenv.Missing(t, "the right to make namespaces", err)
	}
	programs := harness.Build("../../cmd/...")
	t.Cleanup(func() { os.RemoveAll(programs) })
	checkout, _ := filepath.Abs(top)

	for _, page := range pages() {
		blocks, how := commands(read(t, page)), readings[page]
		if _, err := os.Stat(filepath.Join(top, how.elsewhere)); err != nil {
			t.Error(err)
		}
		if blocks == nil && how.shows == nil || how.elsewhere != "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			script := strings.Join(blocks, "\n")
			for i := 0; i < len(how.swaps); i += 2 {
				if !strings.Contains(script, how.swaps[i]) {
					t.Fatalf("its commands no longer have %q", how.swaps[i])
				}
			}
			script = read(t, "e2e/manual/testdata/reader.sh") + how.given + "\n" + strings.NewReplacer(how.swaps...).Replace(script)
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			cmd, dir := isolated(ctx, "bash", "-c", script), t.TempDir()
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+dir+"/installed:"+programs+":"+os.Getenv("PATH"),
				"CHECKOUT="+checkout, "GOBIN="+dir+"/installed", "XDG_STATE_HOME="+dir, "TMPDIR="+dir, "CGO_ENABLED=0")
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v after:\n%s", err, output)
			}
			for _, pattern := range how.shows {
				if !regexp.MustCompile(pattern).Match(output) {
					t.Errorf("want %s in:\n%s", pattern, output)
				}
			}
		})
	}
}
