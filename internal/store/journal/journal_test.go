package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
)

var (
	inSnapshot = []Record{{{"SET", "a", ""}}, {{"HSET", "b", "\x00\n", "\xff"}, {"DEL", "a"}}}
	appended   = []Record{{{"RPUSH", "c", strings.Repeat("long", 40)}}, {{"DEL", "b"}, {"DEL", "c"}}, {{"SET", "z", "\x00\x00"}}}
	all        = slices.Concat(inSnapshot, appended)
)

func collect(into *[]Record) func(Record) error {
	return func(r Record) error {
		*into = append(*into, r)
		return nil
	}
}

func open(t testing.TB, dir string) (j *Journal, records []Record) {
	t.Helper()
	j, err := Open(dir, collect(&records))
	must.Do(t, err)
	t.Cleanup(func() { j.Close() })
	return j, records
}

func same(t testing.TB, what any, got, want []Record) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b Record) bool { return reflect.DeepEqual(a, b) }) {
		t.Fatalf("%v:\n got %q\nwant %q", what, got, want)
	}
}

func content(t testing.TB, dir string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, fileName))
	must.Do(t, err)
	return data
}

// sample returns a small file, and where its snapshot and each appended record end.
func sample(t testing.TB) (data []byte, ends []int) {
	dir := t.TempDir()
	j, _ := open(t, dir)
	must.Do(t, j.Rewrite(slices.Values(inSnapshot)))
	ends = append(ends, len(content(t, dir)))
	for _, record := range appended {
		must.Do(t, j.Append(record))
		ends = append(ends, len(content(t, dir)))
	}
	return content(t, dir), ends
}

// refuses also checks that the file is left as it was.
func refuses(t *testing.T, what any, dir string, data []byte, want error) {
	t.Helper()
	must.Do(t, os.WriteFile(filepath.Join(dir, fileName), data, 0o600))
	if _, err := Open(dir, collect(new([]Record))); !errors.Is(err, want) || !strings.Contains(err.Error(), dir) {
		t.Fatalf("%v: got %v, want %v", what, err, want)
	}
	if !bytes.Equal(content(t, dir), data) {
		t.Fatalf("%v: the file was changed", what)
	}
}

func TestCutSnapshotIsRefusedAndCutAppendIsDropped(t *testing.T) {
	data, ends := sample(t)
	dir := t.TempDir()
	for cut := range len(data) + 1 {
		// A file system may have stored the new size, and not the bytes.
		for _, left := range [][]byte{data[:cut], slices.Concat(data[:cut], make([]byte, len(data)-cut))} {
			if cut < ends[0] {
				refuses(t, cut, dir, left, ErrDamaged)
				continue
			}
			whole, _ := slices.BinarySearch(ends, cut+1)
			var records []Record
			_, end, err := decode(left, collect(&records))
			if same(t, cut, records, all[:len(inSnapshot)+whole-1]); err != nil || int(end) != ends[whole-1] {
				t.Fatalf("cut at %d: it ends at %d, %v", cut, end, err)
			}
		}
	}
}

func TestCutIntoWhatWasAnsweredIsRefused(t *testing.T) {
	dir := t.TempDir()
	j, _ := open(t, dir)
	must.Do(t, errors.Join(j.Append(appended[0]), j.Append(appended[1]), j.Sync(), j.Close()))
	data, err := os.ReadFile(filepath.Join(dir, fileName))
	must.Do(t, err)
	for cut := range data {
		refuses(t, cut, dir, data[:cut], ErrDamaged)
	}
}

func TestAppendsGoOnAfterATornRecord(t *testing.T) {
	data, ends := sample(t)
	dir := t.TempDir()
	must.Do(t, os.WriteFile(filepath.Join(dir, fileName), data[:ends[1]-2], 0o600))
	must.Do(t, os.WriteFile(filepath.Join(dir, draftName), data[:50], 0o600))
	j, _ := open(t, dir)
	must.Do(t, errors.Join(j.Append(appended[2]), j.Close()))
	_, records := open(t, dir)
	same(t, "records", records, append(slices.Clone(inSnapshot), appended[2]))
}

func TestFlippedBitIsRefusedAtEveryOffset(t *testing.T) {
	data, _ := sample(t)
	dir := t.TempDir()
	for at := range data {
		for bit := range 8 {
			flipped := slices.Clone(data)
			flipped[at] ^= 1 << bit
			if bit == at%8 {
				refuses(t, at, dir, flipped, ErrDamaged)
			} else if _, _, err := decode(flipped, collect(new([]Record))); !errors.Is(err, ErrDamaged) {
				t.Fatalf("bit %d of byte %d: got %v", bit, at, err)
			}
		}
	}
}

func TestRecordThatIsMissingFromTheMiddleIsRefused(t *testing.T) {
	data, ends := sample(t)
	refuses(t, "taken out", t.TempDir(), slices.Concat(data[:ends[0]], data[ends[1]:]), ErrDamaged)
	clear(data[ends[0]:ends[1]])
	refuses(t, "zeroed", t.TempDir(), data, ErrDamaged)
}

func TestNewerFormatIsRefused(t *testing.T) {
	refuses(t, "newer", t.TempDir(), append(encodeHeader(version+1, 0), "anything"...), ErrNewer)
}

func TestFolderHasOneJournalAtATime(t *testing.T) {
	dir := t.TempDir()
	j, _ := open(t, dir)
	if _, err := Open(dir, nil); !errors.Is(err, ErrLocked) {
		t.Fatal(err)
	}
	must.Do(t, errors.Join(j.Append(appended[0]), j.Close()))
	_, records := open(t, dir)
	same(t, "records", records, appended[:1])
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	dir := filepath.Join(t.TempDir(), "store")
	open(t, dir)
	for _, name := range []string{"", fileName, lockName} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q: %v, %v", name, info, err)
		}
	}
}

// disk knows how much of a file would outlast a power cut, and can fail.
type disk struct {
	file
	mu                  sync.Mutex
	written, safe       int64
	failWrite, failSync error
}

func (d *disk) WriteAt(data []byte, offset int64) (int, error) {
	if d.failWrite != nil {
		n, _ := d.file.WriteAt(data[:len(data)/2], offset)
		return n, d.failWrite
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.written = max(d.written, offset+int64(len(data)))
	return d.file.WriteAt(data, offset)
}

func (d *disk) Sync() error {
	d.mu.Lock()
	written := d.written
	d.mu.Unlock()
	runtime.Gosched()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.safe = written
	return d.failSync
}

func TestSyncReturnsOnlyOnceTheDiskHasTheRecord(t *testing.T) {
	j, _ := open(t, t.TempDir())
	d := &disk{file: j.file}
	j.file = d
	var writer sync.Mutex
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 200 {
				writer.Lock()
				err, end := j.Append(appended[1]), j.end
				writer.Unlock()
				err = errors.Join(err, j.Sync())
				d.mu.Lock()
				if err != nil || d.safe < end {
					t.Errorf("the disk has %d of %d bytes: %v", d.safe, end, err)
				}
				d.mu.Unlock()
			}
		})
	}
	callers.Wait()
}

func TestFailureLastsUntilARewrite(t *testing.T) {
	full := errors.New("full")
	for _, d := range []*disk{{failWrite: full}, {failSync: full}} {
		dir := t.TempDir()
		j, _ := open(t, dir)
		d.file, j.file = j.file, d
		first := errors.Join(j.Append(appended[0]), j.Sync())
		d.failWrite, d.failSync = nil, nil
		for i, err := range []error{first, j.Append(appended[1]), j.Sync(), j.Err()} {
			if !errors.Is(err, full) {
				t.Fatalf("call %d gave %v", i, err)
			}
		}
		must.Do(t, errors.Join(j.Rewrite(slices.Values(inSnapshot)), j.Append(appended[0]), j.Sync(), j.Close()))
		_, records := open(t, dir)
		same(t, "records", records, all[:3])
	}
}

func TestRewriteThatFailsLeavesTheFileInUse(t *testing.T) {
	dir := t.TempDir()
	j, _ := open(t, dir)
	must.Do(t, os.MkdirAll(filepath.Join(dir, draftName, "in the way"), 0o700))
	must.Do(t, j.Append(Record{{strings.Repeat("x", leastAllowance)}}))
	if !j.Outgrown() || j.Rewrite(slices.Values(inSnapshot)) == nil || j.Outgrown() {
		t.Fatal("want a rewrite that is due, fails, and is put off")
	}
	must.Do(t, errors.Join(j.Append(appended[0]), j.Close()))
	_, records := open(t, dir)
	same(t, "records", records[1:], appended[:1])
}

// FuzzDecode takes its input as a file, and as the body of a record, since it would never guess a checksum.
func FuzzDecode(f *testing.F) {
	data, ends := sample(f)
	for _, seed := range [][]byte{
		nil, data, data[:ends[0]], data[:ends[1]+5], encodeHeader(2, 0), encodeHeader(1, -1),
		data[ends[1]+headSize : ends[2]-1], {0}, {1, 0xff, 0xff, 0xff, 0xff, 0x0f}, bytes.Repeat([]byte{0xff}, 11),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		start := int64(headerSize)
		wrapped := append(encodeHeader(version, start), seal(append(make([]byte, headSize), input...), start)...)
		for _, file := range [][]byte{input, wrapped} {
			var records, again []Record
			snapshotEnd, end, err := decode(file, collect(&records))
			if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) {
				continue
			}
			if err != nil || snapshotEnd > end || end > int64(len(file)) {
				t.Fatal(snapshotEnd, end, err)
			}
			written := encodeHeader(version, start)
			for _, record := range records {
				written = append(written, encodeRecord(record, int64(len(written)))...)
			}
			_, _, err = decode(written, collect(&again))
			same(t, fmt.Sprint("written and read again, with ", err), again, records)
		}
	})
}
