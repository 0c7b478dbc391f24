package container

import (
	"reflect"
	"testing"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// The other formats have their samples in promises/testdata.
func TestStoredRecordOpens(t *testing.T) {
	rec, err := loadRecord("testdata/record-1")
	if err != nil {
		t.Fatal(err)
	}
	want := record{Version: 1, Container: "5f0c7d2be1a9", PID: 4242, Started: "81234567", OOMKills: "3", Exit: &runner.Exit{Code: 137, Cause: "it ran out of memory"}}
	if !reflect.DeepEqual(rec, want) {
		t.Errorf("got %+v, want %+v", rec, want)
	}
}
