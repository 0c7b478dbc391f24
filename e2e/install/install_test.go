//go:build linux

package install

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
)

// These tests take turns, since each would otherwise compile the same packages.

func TestGoInstallFromACloneWorksWithoutTheClone(t *testing.T) {
	source, installed := clone(t), t.TempDir()
	shell(t, source, "go install ./cmd/usher", "GOBIN="+installed)
	must.Do(t, os.RemoveAll(source))
	works(t, installed+"/usher")
}

func TestLinuxArchiveIsStaticCheckedAndLicensed(t *testing.T) {
	need(t, "make", "tar", "sha256sum")
	source, empty := clone(t), t.TempDir()
	name := "usher_" + version + "_linux_" + runtime.GOARCH
	shell(t, source, "echo USHER_ADMIN_KEY=secret >deploy/.env; mkdir dist; touch dist/usher_v0.0.0_linux_$ARCH.tar.gz; make dist PLATFORMS=linux/$ARCH; mv dist/* "+empty, "ARCH="+runtime.GOARCH)
	must.Do(t, os.RemoveAll(source))
	expect(t, shell(t, empty, "sha256sum --check checksums.txt; tar -xzf usher_*.tar.gz"), name+".tar.gz: OK")

	folder := filepath.Join(empty, name)
	binary, err := elf.Open(folder + "/usher")
	must.Do(t, err)
	defer binary.Close()
	for _, part := range binary.Progs {
		if part.Type == elf.PT_INTERP {
			t.Error("the binary needs a loader")
		}
	}
	info, err := buildinfo.ReadFile(folder + "/usher")
	must.Do(t, err)
	licensed := []string{"go", "dashboard"}
	for _, module := range info.Deps {
		licensed = append(licensed, module.Path+"@"+module.Version)
	}
	for _, name := range licensed {
		if files, err := os.ReadDir(filepath.Join(folder, "licenses", name)); len(files) == 0 {
			t.Errorf("no licence of %s: %v", name, err)
		}
	}
	if _, err := os.Stat(folder + "/deploy/.env"); err == nil {
		t.Error("the archive has the builder's secrets")
	}
	works(t, folder+"/usher")

	t.Run("another module imports the client and the SDK, and links nothing else", func(t *testing.T) {
		const module = "github.com/usher-rooms/usher"
		dir := t.TempDir()
		must.Do(t, os.CopyFS(dir, os.DirFS("testdata/outsider")))
		// A cache of its own keeps the trial's version out of the machine's, which serves all other modules.
		shell(t, dir, "go mod init studio.example/game; go get "+module+"/registry/gameserver@"+version+"; go build -o game .",
			"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+strings.TrimSpace(shell(t, dir, "go env GOMODCACHE"))+"/cache/download",
			"GOPRIVATE="+module, "GONOPROXY="+module, "GOSUMDB=off",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+origin(t)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
		info, err := buildinfo.ReadFile(dir + "/game")
		must.Do(t, err)
		if len(info.Deps) != 1 || info.Deps[0].Path != module {
			t.Errorf("it links more than usher:\n%s", info)
		}
		url, key := start(t, folder+"/usher", "serve")
		expect(t, shell(t, dir, "./game", "USHER_URL="+url, "USHER_KEY="+key), "admitted ada")
	})
}
