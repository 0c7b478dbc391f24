package server

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	loopbackProxy = []string{"127.0.0.0/8"}
	braces        = regexp.MustCompile(`\{\w+\}`)
)

func TestLoginsAreLimitedByAnAddressThatOnlyATrustedProxyCanGive(t *testing.T) {
	t.Parallel()
	direct := startHathora(t, "", hathora.Config{LoginsPerMinute: 1}).newApp("a")
	direct.login(from("203.0.113.1")...).is(200)
	if refused := direct.login(from("203.0.113.2")...).is(429, "too many logins"); len(refused.header.Get("Retry-After")) != 2 {
		t.Errorf("Retry-After is %q, want most of a minute", refused.header.Get("Retry-After"))
	}

	proxied := startHathora(t, "", hathora.Config{LoginsPerMinute: 1}, loopbackProxy...).newApp("a")
	for _, step := range []struct {
		forwarded string
		status    int
	}{
		{"203.0.113.1", 200}, {"203.0.113.2:4711", 200}, {"203.0.113.1", 429},
		{"198.51.100.9, 203.0.113.1", 429}, {"203.0.113.1, 127.0.0.5", 429},
		{"2001:db8::1", 200}, {"2001:db8::2", 429}, {"2001:db8:0:1::1", 200},
	} {
		proxied.login(from(step.forwarded)...).is(step.status)
	}
}

func TestNewLobbiesAreLimitedForEachAddressAndEachPlayer(t *testing.T) {
	t.Parallel()
	app := startHathora(t, "", hathora.Config{LobbiesPerMinute: 1}, loopbackProxy...).newApp("a")
	first := app.player()
	app.lobby(first, "private", "", from("203.0.113.1")...).is(201)
	app.lobby(app.player(), "private", "", from("203.0.113.1")...).is(429, "this address")
	app.lobby(first, "private", "", from("203.0.113.2")...).is(429, "this player")
	app.lobby(app.player(), "private", "", from("203.0.113.3")...).is(201)
}

func TestLiveLobbiesAreCappedAlsoWhenTheyWake(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		app := startHathora(t, url, hathora.Config{PublicLobbies: 2, LobbiesPerAddress: 2}, loopbackProxy...).newApp("a")
		player, one, other := app.player(), from("203.0.113.1"), from("203.0.113.2")
		app.lobby(player, "public", "roomId=a", one...).is(201)
		app.lobby(player, "private", "roomId=b", one...).is(201)
		app.lobby(player, "private", "", one...).is(429, "limit of 2 live")
		app.lobby(player, "public", "roomId=c", other...).is(201)
		app.lobby(player, "public", "", other...).is(429, "limit of 2 public")

		app.do(app.on("POST /rooms/v2/%s/suspend/a"), "").is(204)
		app.lobby(player, "public", "roomId=d", other...).is(201)
		app.as("", app.on("GET /rooms/v2/%s/connectioninfo/a"), "").is(429, "limit of 2 public")
		app.do(app.on("POST /rooms/v2/%s/destroy/d"), "").is(204)
		app.as("", app.on("GET /rooms/v2/%s/connectioninfo/a"), "").is(200)

		app.do(app.on("POST /rooms/v2/%s/suspend/a"), "").is(204)
		app.lobby(player, "public", "", other...).is(201)
		app.do(app.on("POST /rooms/v2/%s/resume/a"), "").is(200)
	})
}

func TestPlayerTokenMustBeThisAppsAndHS256(t *testing.T) {
	t.Parallel()
	f := startHathora(t, "", hathora.Config{})
	app, other := f.newApp("a"), f.newApp("b")
	mint := func(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	secret, claims := []byte(app.Secret), jwt.MapClaims{"id": "p1"}
	own := mint(jwt.SigningMethodHS256, secret, claims)
	app.lobby(own, "private", "").is(201, `"createdBy":"p1"`)
	app.lobby("", "private", "", "Authorization", own).is(201)
	for _, token := range []string{
		"", adminKey, other.player(),
		mint(jwt.SigningMethodHS512, secret, claims),
		mint(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, claims),
		mint(jwt.SigningMethodHS256, secret, jwt.MapClaims{"id": 7}),
		mint(jwt.SigningMethodHS256, secret, jwt.MapClaims{"id": "p1", "exp": time.Now().Add(-time.Hour).Unix()}),
	} {
		app.lobby(token, "private", "").is(401, "Authorization")
	}
}

// hathoraCalls tries every route that is served, with the app's id and the name of a room.
func hathoraCalls(app hathoraApp, each func(route hathora.Route, line string)) {
	for _, route := range hathora.Routes() {
		each(route, route.Method+" "+braces.ReplaceAllString(strings.Replace(route.Path, "{appId}", app.ID, 1), "room"))
	}
}

func TestDeveloperRoutesTakeNoPlayerNoOtherAppsKeyAndNoPage(t *testing.T) {
	t.Parallel()
	f := startHathora(t, "", hathora.Config{})
	app, other := f.newApp("a"), f.newApp("b")
	player, server := app.player(), f.newKey(api.KeyRequest{Name: "s", Role: api.RoleServer}).Key
	viewer := f.newKey(api.KeyRequest{Name: "v", Role: api.RoleViewer}).Key
	otherApps := f.newKey(api.KeyRequest{Name: "o", Role: api.RoleAdmin, Env: "dev", Fleet: other.ID}).Key
	otherEnvs := f.newKey(api.KeyRequest{Name: "e", Role: api.RoleAdmin, Env: "prod"}).Key
	forPlayers := regexp.MustCompile(`^/(auth|lobby|discovery)/|^/rooms/.*/connectioninfo/`)
	hathoraCalls(app, func(route hathora.Route, line string) {
		_, path, _ := strings.Cut(line, " ")
		preflight := f.as("", "OPTIONS "+path, "", "Origin", "https://game.example", "Access-Control-Request-Method", route.Method)
		plain := f.as("", line, "", "Origin", "https://game.example")
		for _, reply := range []answer{preflight, plain} {
			if allowed := reply.header.Get("Access-Control-Allow-Origin") == "*"; allowed != route.ForPlayers {
				t.Errorf("%s: open to other origins: %v", reply.what, allowed)
			}
		}
		if route.ForPlayers {
			if allowed := preflight.is(204).header.Get("Access-Control-Allow-Headers"); !strings.Contains(allowed, "Authorization, Content-Type") {
				t.Errorf("%s allows the headers %q", line, allowed)
			}
			if !forPlayers.MatchString(path) || strings.Contains(path, "setState") {
				t.Errorf("%s is open to players", line)
			}
		}
		if !route.ForDevelopers {
			return
		}
		for _, token := range []string{"", player, app.Secret, server, otherEnvs} {
			f.as(token, line, "").is(401, `{"message":`)
		}
		if strings.Contains(route.Path, "{appId}") {
			f.as(otherApps, line, "").is(401)
		}
		if route.Method != "GET" || strings.HasPrefix(route.Path, "/apps/") {
			f.as(viewer, line, "").is(401)
		}
	})
	f.as(otherApps, "POST /apps/v2/apps", `{"appName":"c","authConfiguration":{}}`).is(401, "confined")
	if f.as(otherApps, "GET /apps/v2/apps", "").is(200, other.Secret).has(app.ID) {
		t.Error("a key of one app lists another")
	}
}

func TestRoutesWithNoKeyReachOnlyAppsAndShowNoSecret(t *testing.T) {
	t.Parallel()
	f := startHathora(t, "", hathora.Config{})
	app := f.newApp("a")
	player := app.player()
	app.lobby(player, "public", "roomId=room").is(201)
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(201)
	f.do("POST "+fleet+"/rooms", `{"region":"Seattle","name":"room"}`).is(201)
	f.do("POST /apps/v2/apps", `{"appId":"arena","appName":"b","authConfiguration":{}}`).is(422, "appId")

	hathoraCalls(hathoraApp{ID: "arena"}, func(route hathora.Route, line string) {
		if route.ForPlayers && strings.Contains(route.Path, "{appId}") {
			f.as(player, line, "").is(404, "no such app")
		}
	})
	hathoraCalls(app, func(_ hathora.Route, line string) {
		if reply := f.as(player, line, ""); reply.has(app.Secret) || reply.has("the-studio's-own") || reply.has("127.0.0.1:") {
			t.Errorf("%s shows a secret: %s", line, reply.body)
		}
	})
	if strings.Contains(f.log.String(), app.Secret) || strings.Contains(f.log.String(), player) {
		t.Error("the log has a secret")
	}
}

func TestHathoraErrorsNameTheField(t *testing.T) {
	t.Parallel()
	app := startHathora(t, "", hathora.Config{}).newApp("a")
	player, long := app.player(), strings.Repeat("é", 10_000)
	create, body := app.on("POST /lobby/v3/%s/create"), `{"visibility":"public","region":"Seattle"}`
	app.as(player, create+"?shortCode="+long[:200], `{"visibility":"public","region":"Seattle","roomConfig":"`+long+`"}`).is(201)
	for _, c := range []struct{ key, line, body, field string }{
		{player, create, `{"visibility":"secret","region":"Seattle"}`, "visibility"},
		{player, create, `{"visibility":"public"}`, "region"},
		{player, create, `{"visibility":"public","region":"Seattle","roomConfig":"x` + long + `"}`, "roomConfig"},
		{player, create, `{"visibility":"public","region":"Tokyo"}`, "region"},
		{player, create + "?roomId=a.b", body, "roomId"},
		{player, create + "?shortCode=" + strings.Repeat("x", 101), body, "shortCode"},
		{"", app.on("POST /auth/v1/%s/login/nickname"), `{}`, "nickname"},
		{adminKey, "POST /apps/v2/apps", `{"appName":"Big","authConfiguration":{}}`, "appName"},
		{adminKey, "POST /apps/v2/apps", `{"appName":"a","authConfiguration":{}}`, "appName"},
		{adminKey, "POST /apps/v2/apps", `{"appName":"b"}`, "authConfiguration"},
	} {
		reply := decode[map[string]string](app.as(c.key, c.line, c.body).is(422))
		if len(reply) != 1 || !strings.HasPrefix(reply["message"], c.field+": ") {
			t.Errorf("%.60s: got %v, want a message on %s", c.line, reply, c.field)
		}
	}
}

func TestHathorasAPIIsOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	startFront(t, Config{}).as("", "GET /discovery/v2/ping", "").is(404, "--hathora-env")
}

func TestGuessingLobbiesIsLimitedForEachAddress(t *testing.T) {
	app := startHathora(t, "", hathora.Config{GuessesPerMinute: 3}, "127.0.0.1").newApp("arena")
	app.lobby(app.player(), "private", "shortCode=1234&roomId=den").is(201)
	lookUp := func(route, address string) answer {
		return app.as("", app.on("GET /lobby/"+route), "", from(address)...)
	}
	for range 10 {
		lookUp("v3/%s/info/shortcode/1234", "192.0.2.1").is(200)
	}
	for _, route := range []string{"v3/%s/info/shortcode/0000", "v3/%s/info/roomid/a", "v2/%s/info/b"} {
		lookUp(route, "192.0.2.1").is(404)
	}
	lookUp("v3/%s/info/shortcode/0001", "192.0.2.1").is(429, "found no lobby")
	lookUp("v3/%s/info/shortcode/1234", "192.0.2.1").is(429)
	lookUp("v3/%s/info/shortcode/1234", "192.0.2.2").is(200)
}

func TestHathorasRoutesNameOnlyItsOwnRegions(t *testing.T) {
	f := processApp{startFront(t, Config{Hathora: hathora.Config{Env: "dev"}})}
	f.do("POST /apps/v2/apps", `{"appId":"arena","appName":"arena","authConfiguration":{"anonymous":{}}}`).is(201)
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(201)
	f.report()
	id := decode[struct{ ID string }](f.do("POST "+fleet+"/processes", `{"region":"eu"}`).is(201)).ID

	token := hathoraApp{hathoraFront: hathoraFront(f), ID: "arena"}.player()
	f.as(token, "POST /lobby/v3/arena/create", `{"visibility":"local","region":"eu"}`).is(422, "Frankfurt", "--hathora-region")
	f.do("POST "+roomsV2+"/create", `{"region":"eu"}`).is(422, "Frankfurt")
	f.do("POST "+processesV3+"/regions/eu", "").is(422, "Frankfurt")
	f.do("GET "+processesV3+"/"+id, "").is(404, "--hathora-region")
	f.do("GET "+processesV3+"/latest", "").isExactly(200, `[]`)
	f.as("", "GET /discovery/v2/ping", "").isExactly(200, `[]`)
}
