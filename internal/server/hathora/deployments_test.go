package hathora

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	arenaDeployments = "/deployments/v3/apps/arena/deployments"
	arenaConfig      = `{"buildId":"b","deploymentTag":"blue","idleTimeoutEnabled":true,"env":[{"name":"TOKEN","value":"hush"}],"roomsPerProcess":3,
		"transportType":"tls","containerPort":7777,"additionalContainerPorts":[{"name":"voice","port":7778,"transportType":"udp"}],
		"requestedCPU":0.5,"requestedMemoryMB":1024}`
)

func (y *yard) makeArena() store.Fleet {
	y.call(yardKey, "POST /apps/v2/apps", `{"appId":"arena","appName":"arena","authConfiguration":{},
		"serviceConfig":{"staticProcessAllocation":[{"region":"Tokyo","minProcesses":2}]}}`, 201)
	return store.Fleet{Env: "live", Name: "arena"}
}

func TestDeploymentOfABuildIsANativeOneAndOutlastsTheBuild(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		fleet := y.makeArena()
		y.call(yardKey, "GET "+arenaDeployments+"/latest", "", 404)
		y.call(yardKey, "GET "+arenaDeployments, "", 200, `{"deployments":[]}`)
		y.build("b")
		y.call(y.key(api.RoleAdmin, "arena"), "POST "+arenaDeployments, arenaConfig, 201, `"deploymentId":"dep-1"`, `"buildTag":"v1"`, "hush")
		y.call(yardKey, "GET /apps/v2/apps", "", 200, `"build":{"buildId":"b"`, `"imageSize":5368709120`)
		y.call(y.key(api.RoleViewer, ""), "GET "+arenaDeployments+"/dep-1", "", 200, `"env":[]`, `"name":"voice"`)
		y.call(yardKey, "GET "+arenaDeployments+"/dep-2", "", 404)
		y.call(yardKey, "GET "+arenaDeployments+"?deploymentTag=blue&buildTag=v1", "", 200, "dep-1")
		y.call(yardKey, "GET "+arenaDeployments+"?buildTag=v2", "", 200, `{"deployments":[]}`)

		y.call(yardKey, "DELETE "+buildsPath+"/b", "", 200)
		y.call(yardKey, "GET /apps/v2/apps", "", 200, `"build":{"buildId":"b"`)
		all, err := y.Hosting.Deployments(t.Context(), fleet)
		y.must(err)
		if d := all[0]; d.Status != api.DeploymentCurrent || d.OnCrash != api.CrashSuspend || d.Runtime != api.RuntimeContainer ||
			d.IdleTimeoutMS != 300_000 || d.MaxProcesses != 7 || d.Warm["Tokyo"] != 2 || !must.Get(y.Builds.Has(fleet.Env, fleet.Name, d.Build)) {
			t.Errorf("the deployment is %+v", d)
		}
	})
}

func TestNativeDeploymentReadsInHathorasShape(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		_, err := y.Hosting.Deploy(t.Context(), y.makeArena(), api.DeploymentRequest{Command: []string{"game"}, Transport: api.TransportWSS}, store.Reach{})
		y.must(err)
		y.call(yardKey, "GET "+arenaDeployments+"/latest", "", 200, `"buildId":"dep-1"`, `"transportType":"tls"`, `"additionalContainerPorts":[]`)
		y.call(yardKey, "GET /apps/v2/apps", "", 200, `"build":{"buildId":"dep-1"`)
	})
}

func TestBadDeploymentIsRefusedByHathorasNameForTheField(t *testing.T) {
	inYards(t, func(_ *testing.T, y *yard) {
		y.makeArena()
		y.call(yardKey, "POST "+arenaDeployments, arenaConfig, 404, "no build b")
		y.upload("b")
		y.call(yardKey, "POST "+arenaDeployments, arenaConfig, 422, "buildId", "created")
		for _, bad := range [][3]string{
			{`"roomsPerProcess":3`, `"roomsPerProcess":10001`, "roomsPerProcess"},
			{`7777`, `65536`, "containerPort"},
			{`"tls"`, `"ws"`, "transportType"},
			{`"voice"`, `"Voice"`, "additionalContainerPorts[0].name"},
			{`7778,"transportType":"udp"`, `7777,"transportType":"tcp"`, "additionalContainerPorts[0]"},
			{`"udp"}`, `"udp"},{},{}`, "additionalContainerPorts: has more than 2"},
			{`"hush"}`, `"hush"}` + strings.Repeat(",{}", 100), "env: has more than 100"},
			{`0.5`, `0`, "requestedCPU"},
			{`1024`, `1024,"requestedGPU":1`, "requestedGPU"},
			{`"idleTimeoutEnabled":true,`, ``, "idleTimeoutEnabled"},
		} {
			y.call(yardKey, "POST "+arenaDeployments, strings.Replace(arenaConfig, bad[0], bad[1], 1), 422, bad[2])
		}
	})
}
