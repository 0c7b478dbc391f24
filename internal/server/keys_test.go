package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestKeyIsShownOnceAndRevokedEverywhere(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t, "--rdbcompression", "no")
	one, two := startFront(t, Config{RedisURL: server.URL()}), startFront(t, Config{RedisURL: server.URL()})
	const request = `{"name":"ops","role":"viewer"}`
	key := decode[api.Key](one.do("POST /v1/keys", request, "Idempotency-Key", "k1").is(201))
	if again := decode[api.Key](two.do("POST /v1/keys", request, "Idempotency-Key", "k1").is(201)); again.ID != key.ID || again.Key != "" {
		t.Fatalf("the repeat gave %+v", again)
	}
	two.do("POST /v1/keys", `{"name":"ops","role":"admin"}`, "Idempotency-Key", "k1").is(422, "idempotency_mismatch")

	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	seen := string(one.do("GET /v1/keys", "").is(200, key.ID).body) + one.log.String()
	for _, name := range client.Keys(t.Context(), "*").Val() {
		seen += client.Dump(t.Context(), name).Val()
	}
	if strings.Contains(seen, key.Key) || strings.Contains(seen, adminKey) {
		t.Fatal("a secret is listed, logged or stored")
	}

	one.as(key.Key, "GET /v1/envs", "").is(200)
	two.as(key.Key, "GET /v1/envs", "").is(200)
	one.do("DELETE /v1/keys/"+key.ID, "").is(204)
	one.as(key.Key, "GET /v1/envs", "").is(401)
	testenv.Eventually(t, "the other front end to refuse the key", func() bool { return two.as(key.Key, "GET /v1/envs", "").status == 401 })
	one.do("DELETE /v1/keys/"+key.ID, "").is(404)
}

func TestConfinedAdminNeitherMakesNorTouchesAWiderKey(t *testing.T) {
	f := startFront(t, Config{})
	wide, narrow := f.newKey(api.KeyRequest{Name: "wide", Role: "viewer"}), f.newKey(api.KeyRequest{Name: "narrow", Role: "admin", Env: "dev"}).Key
	f.as(narrow, "POST /v1/keys", `{"name":"k","role":"viewer"}`).is(403)
	f.as(narrow, "POST /v1/keys", `{"name":"k","role":"viewer","fleet":"arena"}`).is(403)
	f.as(narrow, "POST /v1/keys", `{"name":"k","role":"viewer","env":"dev","fleet":"arena"}`).is(201)
	f.as(narrow, "DELETE /v1/keys/"+wide.ID, "").is(404)
	if f.as(narrow, "GET /v1/keys", "").is(200, "narrow").has("wide") {
		t.Fatal("a wider key is listed")
	}
}

func TestKeysFileIsCheckedAndFollowed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "keys.json")
	for text, want := range map[string]string{
		`{"version":3,"rings":[]}`:                                      "run a later usher",
		`{"keys":[{"name":"a","role":"boss","sha256":""}]}`:             "keys[0].role",
		`{"keys":[{"name":"a","role":"server","sha256":"usher_hush"}]}`: "keys[0].sha256",
		`{"keys":[`: "ends too soon",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Start(t.Context(), Config{KeysFile: path}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}

	path += "2"
	first, _ := auth.AddToFile(path, api.KeyRequest{Name: "first", Role: "viewer"})
	f := startFront(t, Config{KeysFile: path})
	second, _ := auth.AddToFile(path, api.KeyRequest{Name: "second", Role: "viewer"})
	testenv.Eventually(t, "the new key to work", func() bool { return f.as(second, "GET /v1/envs", "").status == 200 })
	f.as(first, "GET /v1/envs", "").is(200)
}
