// Command dist writes usher's release archives and their checksums. `make dist` runs it from the top of the repository.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	wanted := flag.String("platforms", "", "OS/ARCH, or several with spaces or commas between (default: all)")
	version := flag.String("version", "", "the version (default: the one that Go takes from git)")
	flag.Parse()
	if err := run(*out, strings.Fields(strings.ReplaceAll(*wanted, ",", " ")), *version); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out string, wanted []string, version string) error {
	for _, platform := range wanted {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("PLATFORMS: %q is not one of %s", platform, strings.Join(platforms, ", "))
		}
	}
	if !regexp.MustCompile(`^[A-Za-z0-9.+-]*$`).MatchString(version) {
		return fmt.Errorf("VERSION: %q may hold only letters, digits and . + -", version)
	}
	if len(wanted) == 0 {
		wanted = platforms
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, platform := range wanted {
		system, arch, _ := strings.Cut(platform, "/")
		r, err := build(target{system, arch}, version)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		name, data, err := r.archive()
		if err == nil {
			err = errors.Join(removeArchives(out, r.target), os.WriteFile(filepath.Join(out, name), data, 0o644))
		}
		if err != nil {
			return err
		}
		fmt.Println(filepath.Join(out, name))
	}
	return writeChecksums(out)
}

// removeArchives removes a platform's earlier ones, so that a pattern finds only the newest.
func removeArchives(out string, t target) error {
	names, err := fs.Glob(os.DirFS(out), t.folder("*")+t.extension())
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(out, name)))
	}
	return err
}

// writeChecksums covers every archive in the folder, in the form that sha256sum checks.
func writeChecksums(out string) error {
	entries, err := os.ReadDir(out)
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "usher_") || entry.IsDir() {
			continue
		}
		data, err := os.ReadFile(filepath.Join(out, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), entry.Name())
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums.Bytes(), 0o644)
}
