package hathora

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestBuildNeedsALiveContainerMachineOfTheWholeEnvironment(t *testing.T) {
	inYards(t, func(_ *testing.T, y *yard) {
		y.upload("b")
		for _, arrange := range []func(){
			func() {},
			func() { y.report(api.RuntimeProcess, store.Reach{}) },
			func() { y.report(api.RuntimeContainer, store.Reach{Env: "other"}) },
			func() { y.report(api.RuntimeContainer, store.Reach{Env: "live", Fleet: "arena"}) },
			func() { y.report(api.RuntimeContainer, store.Reach{}); y.pass(time.Minute) },
		} {
			arrange()
			y.call(yardKey, "POST "+buildsPath+"/b/run", "", 422, "--runtime container")
		}
		y.call(yardKey, "GET "+buildsPath+"/b", "", 200, `"status":"created"`)
	})
}

func TestRunRecordsItsOutcomeWhenTheClientHasLeft(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		const build = buildsPath + "/b"
		y.upload("b")
		y.report(api.RuntimeContainer, store.Reach{})
		stream := y.send(yardKey, "POST "+build+"/run", nil)
		y.finish(api.BuildResult{Error: "no such file"})
		y.expect(stream, 200, "STEP 1", "failed: no such file")
		y.call(yardKey, "GET "+build, "", 200, `"status":"failed"`, `"finishedAt":"`)

		y.send(yardKey, "POST "+build+"/run", nil).Body.Close()
		testenv.Eventually(t, "the stream to close", func() bool { return y.Streams.Count() == 0 })
		y.call(yardKey, "GET "+build, "", 200, `"status":"running"`, `"finishedAt":null`)
		y.call(yardKey, "POST "+build+"/run", "", 422, "running")
		y.call(yardKey, "DELETE "+build, "", 422, "running")
		if order := y.finish(api.BuildResult{Succeeded: true, ImageSize: 5 << 30}); !must.Get(y.Builds.Has(order.Env, order.Fleet, order.Source.Build)) {
			t.Errorf("the agent cannot fetch the build of %+v", order)
		}
		testenv.Eventually(t, "the outcome", func() bool {
			return strings.Contains(y.call(yardKey, "GET "+build, "", 200), `"status":"succeeded","imageSize":5368709120`)
		})
	})
}

func TestRunWhoseLeaseIsNotRenewedHasFailed(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		y.upload("b")
		y.report(api.RuntimeContainer, store.Reach{})
		y.send(yardKey, "POST "+buildsPath+"/b/run", nil).Body.Close()
		testenv.Eventually(t, "the run to fail", func() bool {
			y.pass(time.Minute)
			listed := y.call(yardKey, "GET "+buildsPath, "", 200)
			return strings.Contains(listed, `"status":"failed"`)
		})
	})
}

func TestRegistryBuildPullsItsImageAndTakesNoCredentials(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		const run = "POST " + buildsPath + "/b/runRegistry"
		y.call(yardKey, "POST "+buildsPath+"/registry", `{"buildId":"b"}`, 201)
		y.report(api.RuntimeContainer, store.Reach{})
		for _, secret := range []string{`"auth":"hunter2"`, `"registryUrl":"https://me:hunter2@registry.example"`} {
			if said := y.call(yardKey, run, `{"image":"arena",`+secret+`}`, 422, "docker login"); strings.Contains(said, "hunter2") {
				t.Errorf("the reply is %s", said)
			}
		}
		y.call(yardKey, run, `{"image":"a b"}`, 422, "image")
		y.call(yardKey, "POST "+buildsPath+"/b/run", "", 422, "runBuildRegistry")
		stream := y.send(yardKey, run, strings.NewReader(`{"image":"arena:1","registryUrl":"https://registry.example/"}`))
		if order := y.finish(api.BuildResult{Succeeded: true}); order.Source.Image != "registry.example/arena:1" {
			t.Errorf("the order is for %+v", order.Source)
		}
		y.expect(stream, 200, "succeeded")
	})
}

func TestOnlyAnAdminOfTheWholeEnvironmentChangesBuilds(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		y.upload("b")
		for _, key := range []string{"", y.key(api.RoleMatchmaker, ""), y.key(api.RoleAdmin, "arena")} {
			for _, line := range []string{"POST %s", "POST %s/registry", "POST %s/b/run", "POST %s/b/runRegistry", "DELETE %s/b"} {
				y.call(key, fmt.Sprintf(line, buildsPath), "{}", 401)
			}
		}
		y.call(yardKey, "POST "+buildsPath+"/registry", `{"buildId":"b"}`, 422, "already")
		y.call(yardKey, "POST "+buildsPath+"/registry", `{"buildId":"../b"}`, 422, "buildId")
		y.call(y.key(api.RoleAdmin, ""), "DELETE "+buildsPath+"/b", "", 200)
		y.call(yardKey, "GET "+buildsPath+"/b", "", 404)
		entries, err := y.Store.Client().XRange(t.Context(), "usher:{global}:audit", "-", "+").Result()
		if y.must(err); !strings.Contains(fmt.Sprint(entries), "build.create") || !strings.Contains(fmt.Sprint(entries), "build.delete") {
			t.Errorf("the audit log has %v", entries)
		}
	})
}
