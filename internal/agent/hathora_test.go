package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const appSecret = "the-app-secret"

func (r *rig) orderAppStart(id string, d api.Deployment, rooms ...api.HostedRoom) {
	r.Helper()
	r.order(id, agentapi.Order{Do: agentapi.DoStart, Start: &agentapi.Start{Deployment: d, Rooms: rooms, AppSecret: appSecret}})
}

// variablesFrom returns a process's variables that begin in one of these ways.
func (r *rig) variablesFrom(id string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(r.launched(id).spec.Env), func(pair string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
}

func TestAppsProcessGetsHathorasVariablesThoughTheAgentRestartsFirst(t *testing.T) {
	r := newRig(t)
	r.useCertificate()
	begun := r.start().stallStarts()
	r.orderAppStart("p1", api.Deployment{
		Version: 7, RoomsPerProcess: 3, CPU: 0.5, MemoryMB: 64, Transport: api.TransportTLS,
		ExtraPorts: []api.NamedPort{{Name: "voice-chat"}, {Name: "default"}},
		Labels:     map[string]string{agentapi.LabelBuildTag: "1.2"},
		Env:        map[string]string{"HATHORA_TOKEN": "its own", "HATHORA_REGION": "overridden"},
	}, api.HostedRoom{Name: "match", Config: json.RawMessage(`"{\"map\":1}"`)})
	begun()
	r.restart(func() { r.runtime.starting.set(nil) })
	r.equal("variables", r.variablesFrom("p1", "HATHORA_"), []string{
		"HATHORA_ALLOCATED_CPU=0.5", "HATHORA_ALLOCATED_MEMORY_MB=64", "HATHORA_APP_ID=" + r.later("p1").Fleet, "HATHORA_APP_SECRET=" + appSecret,
		"HATHORA_BUILD_TAG=1.2", fmt.Sprint("HATHORA_DEFAULT_PORT=", r.low), "HATHORA_DEPLOYMENT_ID=dep-7", "HATHORA_HOSTNAME=127.0.0.1",
		`HATHORA_INITIAL_ROOM_CONFIG={"map":1}`, "HATHORA_INITIAL_ROOM_ID=match", "HATHORA_PROCESS_ID=p1", "HATHORA_REGION=local",
		"HATHORA_ROOMS_PER_PROCESS=3", "HATHORA_TOKEN=its own", fmt.Sprint("HATHORA_VOICE_CHAT_PORT=", r.low+1),
	})
}

func TestHathoraVariableWithNoValueIsUnset(t *testing.T) {
	r := newRig(t).start()
	d := api.Deployment{Env: map[string]string{"HATHORA_BUILD_TAG": "stale", "HATHORA_INITIAL_ROOM_CONFIG": "stale"}}
	r.orderAppStart("empty", d)
	r.orderAppStart("bare", d, room("a", "1"))
	r.orderAppStart("nul", d, api.HostedRoom{Name: "a", Config: json.RawMessage(`"\u0000"`)})
	for id, want := range map[string]string{"empty": "", "bare": "HATHORA_INITIAL_ROOM_ID=a", "nul": "HATHORA_INITIAL_ROOM_ID=a"} {
		r.equal(id, strings.Join(r.variablesFrom(id, "HATHORA_BUILD", "HATHORA_INITIAL"), " "), want)
	}
	r.orderStart("native", api.Deployment{}, room("a", "1"))
	r.equal("variables of a fleet that is no app", len(r.variablesFrom("native", "HATHORA_")), 0)
}

func TestAppSecretIsRestoredAndKeptNoLongerThanItsProcess(t *testing.T) {
	r := newRig(t).start()
	r.orderAppStart("p1", api.Deployment{})
	p := r.launched("p1")
	r.restart(func() {})
	r.usher.rule.set(func(p agentapi.ProcessReport) agentapi.Verdict {
		if p.Restore == nil && p.Status != api.ProcessStopped {
			return agentapi.VerdictUnknown
		}
		return agentapi.VerdictKeep
	})
	restore := r.reported("p1", "for restoring", func(p agentapi.ProcessReport) bool { return p.Restore != nil }).Restore
	r.equal("the secret", restore.AppSecret, appSecret)
	r.end(p, 0)
	r.eventually("the record to lose the secret", func() bool {
		return !strings.Contains(string(must.Get(os.ReadFile(r.agent.folder.recordPath("p1")))), appSecret)
	})
}
