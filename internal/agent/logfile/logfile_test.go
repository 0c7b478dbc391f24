package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, dir string, data []byte) {
	t.Helper()
	w, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if n, err := w.Write(data); n != len(data) || err != nil {
		t.Fatal(n, err)
	}
}

// counted returns bytes that tell their own offset.
func counted(from int64, size int) []byte {
	var data []byte
	for at := from / 8 * 8; at < from+int64(size); at += 8 {
		data = binary.BigEndian.AppendUint64(data, uint64(at))
	}
	return data[from%8:][:size]
}

func TestASecondWriterAppendsAndReadsGoOnWhereTheyStopped(t *testing.T) {
	dir := t.TempDir()
	if _, _, _, err := Read(dir, 0, 10); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("with no log: %v", err)
	}
	write(t, dir, []byte("one "))
	write(t, dir, []byte("two"))
	for _, want := range []struct {
		offset, next int64
		data         string
		more         bool
	}{{0, 5, "one t", true}, {5, 7, "wo", false}, {7, 7, "", false}, {99, 7, "", false}, {-1, 5, "one t", true}} {
		if data, next, more, err := Read(dir, want.offset, 5); string(data) != want.data || next != want.next || more != want.more || err != nil {
			t.Errorf("got %q %d %v %v, want %+v", data, next, more, err, want)
		}
	}
}

func TestTheOldestGoesAndOffsetsStay(t *testing.T) {
	const total = 25<<20 + 123
	dir := t.TempDir()
	write(t, dir, counted(0, 12<<20))
	write(t, dir, counted(12<<20, total-12<<20))
	data, next, more, err := Read(dir, 0, total)
	if err != nil || more || next != total || len(data) > 10<<20 || len(data) < 9<<20 {
		t.Fatal(len(data), next, more, err)
	}
	if !bytes.Equal(data, counted(next-int64(len(data)), len(data))) {
		t.Error("the bytes are not those of their offsets")
	}
	if files, _ := os.ReadDir(dir); len(files) != segmentsKept {
		t.Errorf("%d files are kept", len(files))
	}
}

func TestAReaderNeverSeesWrongBytesWhileTheWriterRotates(t *testing.T) {
	const piece, total = 70_001, 1000 * 70_001
	dir := t.TempDir()
	w, _ := Open(dir)
	go func() {
		defer w.Close()
		for at := int64(0); at < total; at += piece {
			w.Write(counted(at, piece))
		}
	}()
	for next := int64(0); next < total; {
		// Every other read is at the edge that is being removed.
		for _, offset := range []int64{0, next} {
			data, after, _, err := Read(dir, offset, 1_500_000)
			if from := after - int64(len(data)); err != nil || from < offset || !bytes.Equal(data, counted(from, len(data))) {
				t.Fatalf("from %d: %d wrong bytes up to %d, %v", offset, len(data), after, err)
			}
			next = after
		}
	}
}

func TestTailFindsTheLastLines(t *testing.T) {
	long := strings.Repeat("x", segmentBytes+5) + "\n"
	for i, c := range []struct {
		text  string
		lines int
		want  string
	}{
		{"", 3, ""}, {"a\nb\n", 0, ""}, {"a\nb\n", 1, "b\n"}, {"a\nb", 1, "b"}, {"a\nb\n", 9, "a\nb\n"},
		{"a\n\n\n", 2, "\n\n"}, {"a\n" + long + "b\n", 2, long + "b\n"},
	} {
		dir := t.TempDir()
		write(t, dir, []byte(c.text))
		if offset, err := TailOffset(dir, c.lines); err != nil || c.text[offset:] != c.want {
			t.Errorf("case %d: offset %d, %v", i, offset, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "log.v2.0"), nil, 0o600)
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade usher") {
		t.Fatal(err)
	}
}
