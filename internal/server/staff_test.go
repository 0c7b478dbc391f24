package server

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestKeyExpiresAndShowsItsLastUse(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		soon, file := &api.Time{Time: time.Now().Add(time.Second)}, filepath.Join(t.TempDir(), "keys.json")
		filed := must.Get(auth.AddToFile(file, api.KeyRequest{Name: "filed", Role: api.RoleViewer, ExpiresAt: soon}))
		f := startFront(t, Config{RedisURL: url, KeysFile: file})
		brief := f.newKey(api.KeyRequest{Name: "brief", Role: api.RoleViewer, ExpiresAt: &api.Time{Time: time.Now().Add(3 * time.Second)}})
		used := f.newKey(api.KeyRequest{Name: "used", Role: api.RoleViewer, ExpiresAt: &api.Time{Time: time.Now().Add(time.Hour)}})
		f.as(used.Key, "GET /v1/envs", "").is(200)
		for _, key := range decode[api.KeyList](f.do("GET /v1/keys", "")).Keys {
			if isUsed := key.Name == "used" || key.Name == "admin"; isUsed != (key.LastUsedAt != nil) || (key.ExpiresAt == nil) != (key.Name == "admin") {
				t.Errorf("the key is %+v", key)
			}
		}
		for _, secret := range []string{filed, brief.Key} {
			testenv.Eventually(t, "the expiry", func() bool { return f.as(secret, "GET /v1/envs", "").has("expired at") })
		}
		f.do("POST /v1/keys", `{"name":"k","role":"viewer","expires_at":"2020-01-01T00:00:00Z"}`).is(400, "expires_at", "has passed")
		f.do("POST /v1/keys", `{"name":"k","role":"viewer","expires_at":"2090-01-01T00:00:00"}`).is(400, "expires_at", "zone")
	})
}

func TestAuditLogHasWhoTheValuesAndNoSecretAndOutlastsItsFleet(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		key := f.newKey(api.KeyRequest{Name: "ops", Role: api.RoleAdmin, Env: "dev"})
		f.as(key.Key, "PATCH "+fleet, `{"hold_ms":2000,"webhook":{"url":"https://hooks.example/hidden?hidden","secret":"hidden-hidden-hidden"}}`).is(200)
		f.do("PATCH "+fleet, `{"hold_ms":null,"webhook":null}`).is(200)
		for range 2 {
			f.do("POST "+fleet+"/deployments", `{"command":["game","hidden"],"env":{"A":"hidden"},"activate":"now"}`).is(201)
		}
		f.do("PATCH "+fleet+"/deployments/2", `{"max_processes":7}`).is(200)
		f.do("DELETE "+fleet, "").is(204)

		moved := startFront(t, Config{})
		moved.do("POST /v1/import", string(f.do("GET /v1/export", "").body)).is(200)
		for _, front := range []*front{f, moved} {
			log := front.do("GET "+env+"/audit", "")
			log.is(200, fmt.Sprintf(`"actor":"ops","actor_id":%q`, key.ID), "hold_ms: 15000 -> 2000", "hold_ms: 2000 -> 15000", "webhook: none -> https://hooks.example",
				"version 2, in place of 1", "max_processes: 100 -> 7", "admin "+key.ID+" for dev/*", "fleet.delete")
			if log.has("hidden") || front.do("GET "+env+"/fleets", "").has("arena") {
				t.Errorf("the fleet is back, or the log has a secret: %s", log.body)
			}
		}
	})
}

func TestAuditLogHasAWakeAndARoomsChanges(t *testing.T) {
	f, room := startFront(t, Config{}), fleet+"/rooms/hosted"
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(201)
	f.do(fillIn("POST /v1/machines/{id}/report", ""), machineReport(""), agentapi.TokenHeader, machineToken).is(200)
	f.do("POST "+fleet+"/rooms", `{"region":"eu","name":"hosted"}`).is(201)
	f.do("PATCH "+room, `{"capacity":4,"config":{"password":"hidden"}}`).is(204)
	f.do("POST "+room+"/suspend", "").is(204)
	f.do("GET "+room+"/connection", "")
	f.do("POST "+room+"/suspend", "").is(204)
	f.do("POST "+fleet+"/reservations", `{"room":"hosted","players":["ann"]}`).is(201)
	f.do("GET "+env+"/audit", "").is(200, `"detail":"config, capacity: 16 -> 4"`, `"actor_id":"admin","action":"room.wake"`, `"actor":"usher","action":"room.wake"`)
}

func TestOnlyAnAdminForcesARoomOut(t *testing.T) {
	f := startFront(t, Config{})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	f.as(f.newKey(api.KeyRequest{Name: "k", Role: api.RoleModerator}).Key, "DELETE "+fleet+"/rooms/m?force=true", "").is(403)
	f.do("DELETE "+fleet+"/rooms/m?force=true", "").is(202)
	f.do("GET "+fleet+"/rooms/m", "").is(404)
}
