package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

func TestWindowsGetsAZipWithTheProgramInItsFolder(t *testing.T) {
	r := &release{target{"windows", "arm64"}, "v1.2.3", time.Now(), map[string][]byte{"usher.exe": []byte("MZ"), "docs/api.md": []byte("# API")}}
	name, data, err := r.archive()
	if err != nil || name != "usher_v1.2.3_windows_arm64.zip" {
		t.Fatal(name, err)
	}
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range r.files {
		if got, err := fs.ReadFile(zipped, "usher_v1.2.3_windows_arm64/"+name); !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestBadPlatformOrVersionIsRefusedBeforeAnyFileIsWritten(t *testing.T) {
	out := t.TempDir() + "/dist"
	for want, err := range map[string]error{
		`"linux/x64" is not one of linux/amd64`: run(out, []string{"linux/amd64", "linux/x64"}, ""),
		`VERSION: "1 -X y"`:                     run(out, nil, "1 -X y"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("the folder was made")
	}
}

func TestDependencyWithNoLicenceIsNotShipped(t *testing.T) {
	top, r := t.TempDir(), &release{files: map[string][]byte{}}
	os.MkdirAll(top+"/a/b", 0o755)
	os.WriteFile(top+"/a/b/license.go", nil, 0o644)
	if err := r.addLicencesOf("m", top, "a/b"); err == nil {
		t.Errorf("took %v for a licence", r.files)
	}
	os.WriteFile(top+"/a/COPYING", []byte("inner"), 0o644)
	os.WriteFile(top+"/LICENSE.md", []byte("outer"), 0o644)
	if err := r.addLicencesOf("m", top, "a/b"); err != nil || string(r.files["licenses/m/a/COPYING"]) != "inner" || string(r.files["licenses/m/LICENSE.md"]) != "outer" {
		t.Errorf("got %q, %v", r.files, err)
	}
}
