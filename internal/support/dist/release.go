package main

import (
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const program = "./cmd/usher"

type target struct{ os, arch string }

// goCommand returns what the go command prints. Without cgo, a binary needs no C library of the machine's.
func (t target) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

func (t target) binary() string {
	if t.os == "windows" {
		return "usher.exe"
	}
	return "usher"
}

// release is what goes into one archive.
type release struct {
	target
	version string
	// at is the commit's time, so that one commit gives the same archive each time.
	at    time.Time
	files map[string][]byte
}

func build(t target, version string) (*release, error) {
	dir, err := os.MkdirTemp("", "usher-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path, link := filepath.Join(dir, t.binary()), "-s -w"
	if version != "" {
		link += " -X github.com/usher-rooms/usher/internal/support/version.given=" + version
	}
	if _, err := t.goCommand("build", "-trimpath", "-ldflags", link, "-o", path, program); err != nil {
		return nil, err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &release{target: t, version: version, at: time.Now(), files: map[string][]byte{}}
	if version == "" {
		r.version = strings.Trim(info.Main.Version, "()")
	}
	for _, setting := range info.Settings {
		if at, err := time.Parse(time.RFC3339, setting.Value); err == nil && setting.Key == "vcs.time" {
			r.at = at
		}
	}
	if err := r.add(t.binary(), path); err != nil {
		return nil, err
	}
	for _, top := range []string{"LICENSE", "README.md", "SECURITY.md", "docs", "deploy"} {
		if err := r.addTree(top); err != nil {
			return nil, err
		}
	}
	if t.os == "linux" {
		r.files["deploy/ca-certificates.crt"] = authorities()
	}
	return r, r.addLicences()
}

func (r *release) add(name, path string) (err error) {
	r.files[name], err = os.ReadFile(path)
	return err
}

// addTree leaves out hidden files, since Compose keeps its secrets in deploy/.env.
func (r *release) addTree(top string) error {
	return fs.WalkDir(os.DirFS("."), top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(name, "/.") {
			return err
		}
		return r.add(name, name)
	})
}

// authorities are for the image, which has no system to ask. A file cannot carry a root's constraint, so such roots are left out.
func authorities() []byte {
	text := bytes.NewBufferString("# The roots that Mozilla's NSS trusts, by way of golang.org/x/crypto/x509roots.\n" +
		"# That list is under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/\n")
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}))
		}
	}
	return text.Bytes()
}
