package agent

import (
	"errors"
	"os"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestEachFileOfANewerFormatIsRefusedAndKept(t *testing.T) {
	const newer = `{"version":3,"id":{},"free":"new"}`
	for _, name := range []string{machineFile, portsFile, recordsDir + "/p1.json"} {
		r := newRig(t).start()
		r.agent.Stop()
		path := r.agent.folder.path(name)
		os.WriteFile(path, []byte(newer), secret)
		if _, err := r.tryStart(); !errors.Is(err, errNewerFormat) {
			t.Errorf("%s: got %v", name, err)
		}
		r.equal(name, string(must.Get(os.ReadFile(path))), newer)
	}
}
