package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// tarOf takes "folder/", "symlink -> target", "hard link => target", or the name of a file, which holds that name.
func tarOf(entries ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		h := &tar.Header{Name: e, Mode: 0o600, Size: int64(len(e))}
		if name, target, ok := strings.Cut(e, " -> "); ok {
			h = &tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
		} else if name, target, ok := strings.Cut(e, " => "); ok {
			h = &tar.Header{Typeflag: tar.TypeLink, Name: name, Linkname: target}
		} else if strings.HasSuffix(e, "/") {
			h = &tar.Header{Typeflag: tar.TypeDir, Name: e}
		}
		w.WriteHeader(h)
		io.WriteString(w, e[:h.Size])
	}
	w.Close()
	return out.Bytes()
}

func headerOnly(h tar.Header) []byte {
	var out bytes.Buffer
	tar.NewWriter(&out).WriteHeader(&h)
	return out.Bytes()
}

func zipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write(data)
	w.Close()
	return out.Bytes()
}

func unpacked(t *testing.T, data []byte) string {
	t.Helper()
	dir, r := t.TempDir(), bytes.NewReader(data)
	if err := errors.Join(Check(bytes.NewReader(data)), Unpack(r, dir)); err != nil || r.Len() > 0 {
		t.Fatalf("%v, with %d bytes unread", err, r.Len())
	}
	return dir
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.As(err, new(Error)) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestBadArchiveIsRefusedAndWritesNothingOutside(t *testing.T) {
	parent := t.TempDir()
	outside := filepath.Join(parent, "outside")
	os.WriteFile(outside, []byte("mine"), 0o600)
	good := zipped(tarOf("a"))
	damaged := slices.Clone(good)
	damaged[len(damaged)-6]++
	for _, c := range []struct {
		data []byte
		want string
	}{
		{tarOf("../outside"), "outside the archive"},
		{tarOf("a/../../outside"), "outside the archive"},
		{tarOf(outside), "outside the archive"},
		{tarOf("up -> ..", "up/outside"), "behind a link"},
		{tarOf("up -> "+parent, "up/outside"), "behind a link"},
		{tarOf("a -> ../outside", "a"), "more than one"},
		{tarOf("a", "b -> "+outside), "leads outside"},
		{tarOf("a", "up -> here/..", "here -> ."), "leads outside"},
		{tarOf("a", "d/up -> ..", "d/up/out -> ../outside"), "leads outside"},
		{tarOf("a", "b -> c", "c -> b"), "circle"},
		{tarOf("a => ../outside"), "hard link"},
		{tarOf("a => " + outside), "hard link"},
		{tarOf("d/a", "d/up -> ../outside", "b => d/up"), "hard link"},
		{tarOf("a", "a/b"), "more than one"},
		{tarOf("."), "more than one"},
		{tarOf(strings.Repeat("a", 256)), "255"},
		{tarOf("d/"), "no file"},
		{headerOnly(tar.Header{Name: "null", Typeflag: tar.TypeChar}), "device"},
		{headerOnly(tar.Header{Name: "pipe", Typeflag: tar.TypeFifo}), "pipe"},
		{zipped(headerOnly(tar.Header{Name: "a", Size: limits.Unpacked + 1})), "32 GiB"},
		{tarOf("name")[:blockSize+2], "cut short"},
		{good[:len(good)-3], "cut short"},
		{damaged, "damaged"},
		{nil, "empty"},
		{[]byte("PK\x03\x04"), "not a tar or tar.gz"},
		{[]byte("\x7fELF" + strings.Repeat("x", 1000)), "the program to usher deploy"},
		{zipped([]byte("#!/bin/sh")), "usher deploy"},
		{[]byte(`{"a":1}`), "not a tar"},
	} {
		dir := filepath.Join(parent, "build")
		os.Mkdir(dir, 0o700)
		wantRefusal(t, Check(bytes.NewReader(c.data)), c.want)
		wantRefusal(t, Unpack(bytes.NewReader(c.data), dir), c.want)
		os.RemoveAll(dir)
		left, _ := os.ReadDir(parent)
		if content, _ := os.ReadFile(outside); len(left) != 1 || string(content) != "mine" {
			t.Fatalf("%s: left %v and %q", c.want, left, content)
		}
	}
}

func TestEntriesAreLimitedThoughTheyAreOnlyImplied(t *testing.T) {
	var names []string
	for i := range maxEntries / 10 {
		names = append(names, fmt.Sprint(i, "/a/b/c/d/e/f/g/h/i"))
	}
	if err := Check(bytes.NewReader(tarOf(names...))); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, Check(bytes.NewReader(tarOf(append(names, "more")...))), "200000 entries")
}

func TestSparseFileCountsInFull(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		os.WriteFile(filepath.Join(dir, name), nil, 0o600)
		os.Truncate(filepath.Join(dir, name), limits.Unpacked/2+1)
	}
	for _, format := range []string{"--format=gnu", "--format=posix"} {
		data, err := exec.Command("tar", "--sparse", format, "-cf", "-", "-C", dir, ".").Output()
		if err != nil {
			t.Skipf("GNU tar is needed: %v", err)
		}
		wantRefusal(t, Check(bytes.NewReader(data)), "32 GiB")
	}
}

func TestLinksThatStayInsideWork(t *testing.T) {
	plain := tarOf("./", "./lib/a.so.1", "lib/a.so -> a.so.1", "bin/lib -> ../lib", "bin/lib/b", "copy => ./lib/a.so.1", "copy => copy",
		"later -> nothing", "MZ", "kept => MZ", "./MZ")
	for _, data := range [][]byte{plain, zipped(plain), append(zipped(plain), 0, 0, 0), append(zipped(plain[:700]), zipped(plain[700:])...)} {
		dir := unpacked(t, data)
		for name, want := range map[string]string{"bin/lib/a.so": "./lib/a.so.1", "lib/b": "bin/lib/b", "copy": "./lib/a.so.1", "MZ": "./MZ", "kept": "MZ"} {
			if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
				t.Errorf("%s: %q, %v", name, got, err)
			}
		}
	}
}

func TestModesKeepOnlyTheExecutableBit(t *testing.T) {
	dir := unpacked(t, append(headerOnly(tar.Header{Name: "a/b/run", Mode: 0o6700}), tarOf("closed/", "data")...))
	for name, want := range map[string]fs.FileMode{"a/b/run": 0o755, "data": 0o644, ".": fs.ModeDir | 0o755, "a": fs.ModeDir | 0o755, "closed": fs.ModeDir | 0o755} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestFailedReadIsNotBlamedOnTheArchive(t *testing.T) {
	broken, data := errors.New("broken"), zipped(tarOf("a"))
	for n := range len(data) + 1 {
		if err := Check(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Fatalf("after %d bytes: %v", n, err)
		}
	}
}

func TestSameFilesPackToTheSameBytes(t *testing.T) {
	pack := func(source string) []byte {
		var out, progress bytes.Buffer
		contents, err := List(source)
		if err != nil || contents.Pack(&out, &progress) != nil || int64(progress.Len()) != contents.Size {
			t.Fatalf("%v, or wrong progress", err)
		}
		return out.Bytes()
	}
	dir := unpacked(t, tarOf("z", "data/é "+strings.Repeat("x", 200), "empty/", "link -> z"))
	os.Chmod(filepath.Join(dir, "z"), 0o700)
	first := pack(dir)
	again := unpacked(t, first)
	os.Chtimes(filepath.Join(again, "z"), time.Time{}, time.Unix(1e9, 0))
	if !bytes.Equal(pack(again), first) {
		t.Error("the bytes differ")
	}
	if top, err := Files(bytes.NewReader(first)); err != nil || len(top) != 3 || !top["z"].Marked || !top["link"].Link {
		t.Error(top, err)
	}
	if top, err := Files(bytes.NewReader(pack(filepath.Join(dir, "link")))); err != nil || len(top) != 1 || !top["link"].Marked {
		t.Error(top, err)
	}
}

func TestFileThatChangesFailsThePacking(t *testing.T) {
	for _, content := range []string{"", "longer"} {
		dir := unpacked(t, tarOf("log"))
		contents, _ := List(dir)
		os.WriteFile(filepath.Join(dir, "log"), []byte(content), 0o600)
		if err := contents.Pack(io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "changed while") {
			t.Error(err)
		}
	}
}
