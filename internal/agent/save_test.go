package agent

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func (r *rig) play(world string) *fakeProcess {
	p := r.run("p1", api.Deployment{Persist: []string{"world"}}, room("table", "s1"))
	p.world.set(world)
	return p
}

func TestProcessIsReportedAsStoppedOnlyOnceItsFilesAreStored(t *testing.T) {
	r := newRig(t).start()
	var attempts atomic.Int32
	r.usher.saves.set(func(w http.ResponseWriter, request *http.Request) {
		if files, _ := archive.ReadFiles(request.Body, []string{"world"}, 100); attempts.Add(1) < 3 || string(files["world"]) != "played" {
			refuse(w, http.StatusServiceUnavailable, api.ErrUnavailable)
			return
		}
		w.Write(encode(api.Build{ID: "stored"}))
	})
	r.equal("the save", r.end(r.play("played"), 0).Saved, agentapi.Saved{Room: "table", File: "stored"})
}

func TestFilesOverTheLimitStayOnTheMachine(t *testing.T) {
	defer func(most int64) { mostPersisted = most }(mostPersisted)
	mostPersisted = 3
	r := newRig(t).start()
	saved, kept := r.end(r.play("played"), 0).Saved, filepath.Join(r.config.DataDir, unsavedDir, "p1.tar.gz")
	if saved.File != "" || !strings.Contains(saved.Error, "the limit is") || !strings.Contains(saved.Error, kept) {
		t.Errorf("the save is %+v", saved)
	}
	file := must.Get(os.Open(kept))
	defer file.Close()
	r.equal("what is kept", string(must.Get(archive.ReadFiles(file, []string{"world"}, 100))["world"]), "played")
}
