//go:build linux

package hosting

import (
	"archive/tar"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestBuildRunsBeforeAnyDeploymentAndTellsItsOutcome(t *testing.T) {
	s := newStudio(t)
	e := s.useEngine()
	upload := func(name, text string) string {
		var packed bytes.Buffer
		files := tar.NewWriter(&packed)
		must.Do(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := io.WriteString(files, text)
		must.Do(t, err)
		must.Do(t, files.Close())
		build, err := s.admin.UploadBuild(s.ctx, fleet, &packed, int64(packed.Len()))
		must.Do(t, err)
		return build.ID
	}
	good := upload("Dockerfile", "FROM scratch\nCOPY Dockerfile /kept\n")
	_, err := s.admin.RunBuild(s.ctx, fleet, good, io.Discard)
	wantRefusal(t, err, api.ErrNoCapacity, "--runtime container")

	a := e.startAgent(e.host)
	// The agent talks to the first front end.
	other := s.startFrontEnd().admin
	run := func(id string) (api.BuildResult, string) {
		var output strings.Builder
		result, err := other.RunBuild(s.ctx, fleet, id, &output)
		must.Do(t, err)
		return result, output.String()
	}
	if result, output := run(good); !result.Succeeded || result.ImageSize == 0 || result.Machine != a.id || !strings.Contains(output, "COPY Dockerfile") {
		t.Errorf("a good build ended with %s after:\n%s", show(result), output)
	}
	result, output := run(upload("Dockerfile", "FROM scratch\nCOPY forgotten.pak /\n"))
	if result.Succeeded || !strings.Contains(result.Error, "forgotten.pak") || !strings.Contains(output, "COPY forgotten.pak") {
		t.Errorf("a broken build ended with %s after:\n%s", show(result), output)
	}
	if result, _ := run(upload("readme", "")); result.Succeeded || !strings.Contains(result.Error, "no file named Dockerfile") {
		t.Errorf("a build with no Dockerfile ended with %s", show(result))
	}
	if made := s.processes(""); len(made) > 0 {
		t.Errorf("the runs made processes: %s", show(made))
	}
}
