//go:build linux

package sdk

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// binaries has usher, the game in Go, and a project for each other game.
var binaries string

func TestMain(m *testing.M) {
	flag.Set("test.parallel", "6")
	binaries = harness.Build("../../cmd/usher", "./testdata/go")
	defer os.RemoveAll(binaries)
	m.Run()
}

// errMissing is a program that this machine lacks.
var errMissing = errors.New("a program is missing")

// languages builds each game at its first use, and gives its command.
var languages = map[string]func() ([]string, error){
	"go":     func() ([]string, error) { return []string{filepath.Join(binaries, "go")}, nil }, //nolint:unparam // the others can fail
	"node":   sync.OnceValues(buildNode),
	"dotnet": sync.OnceValues(buildDotnet),
}

func commandOf(t *testing.T, language string) []string {
	t.Helper()
	// A change in these voids a cached result.
	for _, dir := range []string{"testdata", "../../sdk/csharp/Runtime", "../../sdk/typescript/src", "../../sdk/godot", "../../registry/gameserver"} {
		filepath.WalkDir(dir, func(string, fs.DirEntry, error) error { return nil })
	}
	command, err := languages[language]()
	if errors.Is(err, errMissing) {
		testenv.Missing(t, language, err)
	}
	must.Do(t, err)
	return command
}

// inEachLanguage runs a scenario with a studio for each game.
func inEachLanguage(t *testing.T, scenario func(*testing.T, *studio), only ...string) {
	t.Parallel()
	if only == nil {
		only = []string{"go", "dotnet", "node"}
	}
	for _, language := range only {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			scenario(t, newStudio(t, commandOf(t, language)))
		})
	}
}

func run(dir string, env []string, command ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func buildNode() ([]string, error) {
	sdk, project := must.Get(filepath.Abs("../../sdk/typescript")), filepath.Join(binaries, "node")
	node, err := exec.LookPath("node")
	if _, noPackages := os.Stat(sdk + "/node_modules"); err != nil || noPackages != nil {
		return nil, fmt.Errorf("%w: node, and make sdk/typescript/node_modules", errMissing)
	}
	return []string{node, project + "/game.js"}, inTurn(
		func() error { return os.CopyFS(project, os.DirFS("testdata/node")) },
		func() error { return os.WriteFile(project+"/package.json", []byte(`{"type": "module"}`), 0o644) },
		func() error { return run(sdk, nil, "npm", "pack", "--pack-destination", project) },
		func() error {
			return run(project, nil, "npm", "install", "--offline", "--no-audit", must.Get(filepath.Glob(project + "/*.tgz"))[0])
		},
		func() error {
			return run(project, nil, sdk+"/node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--target", "es2023", "--skipLibCheck",
				"--typeRoots", sdk+"/node_modules/@types", "--types", "node", "game.ts", "matchmaker.ts")
		},
	)
}

// buildDotnet copies the runtime too, since a hosted game may run as a user who cannot reach it.
func buildDotnet() ([]string, error) {
	dotnet, err := exec.LookPath(cmp.Or(os.Getenv("USHER_TEST_DOTNET"), "dotnet"))
	if err != nil {
		return nil, fmt.Errorf("%w: dotnet, or its path in USHER_TEST_DOTNET", errMissing)
	}
	root := filepath.Dir(must.Get(filepath.EvalSymlinks(dotnet)))
	sdk, project, runtime := filepath.Join(binaries, "csharp"), filepath.Join(binaries, "dotnet"), filepath.Join(binaries, "runtime")
	env := strings.Fields("DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1")
	env = append(env, "NUGET_PACKAGES="+project+"/packages")
	return []string{runtime + "/dotnet", project + "/out/Game.dll"}, inTurn(
		func() error { return os.CopyFS(sdk, os.DirFS("../../sdk/csharp")) },
		func() error { return os.CopyFS(project, os.DirFS("testdata/dotnet")) },
		func() error {
			return run(sdk+"/Build~", env, dotnet, "pack", "--disable-build-servers", "--output", sdk+"/feed")
		},
		func() error {
			return run(project, env, dotnet, "build", "--disable-build-servers", "--source", sdk+"/feed", "--output", "out")
		},
		func() error { return os.MkdirAll(runtime+"/shared", 0o755) },
		func() error { return run(root, nil, "cp", "-rL", "dotnet", "host", runtime) },
		func() error { return run(root, nil, "cp", "-rL", "shared/Microsoft.NETCore.App", runtime+"/shared") },
	)
}
