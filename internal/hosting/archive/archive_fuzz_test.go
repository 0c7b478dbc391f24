package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// isSmall spares the disk an archive that unpacks to much.
func isSmall(data []byte) bool {
	stream, err := decompress(bytes.NewReader(data))
	if err != nil {
		return true
	}
	files := tar.NewReader(stream)
	for range 100 {
		if h, err := files.Next(); h == nil || errors.Is(err, io.EOF) {
			return true
		} else if h.Size > 1<<16 {
			return false
		}
	}
	return false
}

// The input is an archive, and also lines for tarOf, since few mutations get past a header's checksum.
func FuzzCheckAgreesWithUnpackAndNothingLeadsOutside(f *testing.F) {
	for _, lines := range []string{
		"a", "d/\nd/a\nl -> d\nl/b\nh => l/a", "up -> ..\nup/outside", "a\nup -> here/..\nhere -> .", "a\nb -> c\nc -> b",
		"a\nd/up -> ..\nd/up/out -> ../outside", "a => ../outside", "a\na/b", "a\nl -> a\nl -> b", "l -> d/e\nl/a\nl/../b",
	} {
		f.Add([]byte(lines))
	}
	f.Add(tarOf("d/a", "l -> d"))
	f.Add(zipped(tarOf("a", strings.Repeat("long/", 30)+"é")))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, tarOf(strings.Split(string(input), "\n")...)} {
			if isSmall(data) {
				checkAndUnpack(t, data)
			}
		}
	})
}

func TestShortPathsThroughLongLinksAreLimited(t *testing.T) {
	names := []string{"l -> " + strings.Repeat("./", maxPath/2)}
	for i := range maxFollowed/maxPath - 1 {
		names = append(names, fmt.Sprint("l/", i))
	}
	if err := Check(bytes.NewReader(tarOf(names...))); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, Check(bytes.NewReader(tarOf(append(names, "l/more")...))), "32 MiB of links")
}

func checkAndUnpack(t *testing.T, data []byte) {
	parent, _ := filepath.EvalSymlinks(t.TempDir())
	dir, outside := filepath.Join(parent, "build"), filepath.Join(parent, "outside")
	os.Mkdir(dir, 0o700)
	os.WriteFile(outside, []byte("mine"), 0o600)

	checked, unpacked := Check(bytes.NewReader(data)), Unpack(bytes.NewReader(data), dir)
	if (checked == nil) != (unpacked == nil) || checked != nil && (!errors.As(checked, new(Error)) || !errors.As(unpacked, new(Error))) {
		t.Fatalf("Check says %v, and Unpack says %v", checked, unpacked)
	}
	beside, _ := os.ReadDir(parent)
	if content, _ := os.ReadFile(outside); len(beside) != 2 || string(content) != "mine" {
		t.Fatalf("beside the folder are %v and %q", beside, content)
	}
	filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			t.Fatal(err)
		}
		if end, err := filepath.EvalSymlinks(name); err == nil && !strings.HasPrefix(end+"/", dir+"/") {
			t.Fatalf("%s leads to %s", name, end)
		}
		if info, _ := e.Info(); e.Type() != fs.ModeSymlink && name != dir && info.Mode()&^(fs.ModeDir|executableMode) != 0 {
			t.Fatalf("%s has the mode %v", name, info.Mode())
		}
		return nil
	})
}
