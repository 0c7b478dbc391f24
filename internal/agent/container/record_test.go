package container

import (
	"os"
	"path/filepath"
	"testing"
)

// The other formats have their samples in promises/testdata.
func TestStoredRecordOpens(t *testing.T) {
	rec, err := loadRecord("testdata/record-1")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	rec.save(dir)
	want, _ := os.ReadFile(filepath.Join("testdata/record-1", recordFile))
	if got, _ := os.ReadFile(filepath.Join(dir, recordFile)); string(got) != string(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
