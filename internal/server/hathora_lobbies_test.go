package server

import (
	"fmt"
	"slices"
	"testing"

	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestLobbyFollowsItsRoom(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		app := startHathora(t, url, hathora.Config{}).newApp("a")
		player, byCode := app.player(), app.on("GET /lobby/v3/%s/info/shortcode/")+"a%2Fb%20%C3%A9"
		wantListed := func(want ...string) {
			t.Helper()
			if got := app.listed(); !slices.Equal(got, want) {
				t.Fatalf("listed %v, want %v", got, want)
			}
		}
		app.lobby(player, "public", "roomId=open&shortCode=a%2Fb+%C3%A9").is(201, `"roomConfig":"<map>"`)
		app.lobby(player, "private", "roomId=closed").is(201, `"shortCode":"closed"`)
		app.lobby(player, "local", "roomId=mine").is(201)
		app.lobby(player, "public", "shortCode=closed").is(400, "shortCode")
		app.lobby(player, "public", "roomId=mine").is(400, "roomId")
		app.do("GET "+app.fleet(), "").is(200, `"rooms":2`)
		wantListed("open")
		app.as("", app.on("GET /lobby/v3/%s/list/public?region=Tokyo"), "").is(200, "[]")

		app.do("PATCH "+app.fleet()+"/rooms/open", `{"config":{"map":2}}`).is(204)
		app.do(app.on("POST /lobby/v2/%s/setState/open"), `{"state":{"n":[]}}`).is(200)
		app.as("", app.on("GET /lobby/v2/%s/list/public"), "").is(200, `"initialConfig":{"map":2}`, `"state":{"n":[]}`)

		app.do("POST "+app.fleet()+"/rooms/open/suspend", "").is(204)
		wantListed()
		app.as("", byCode, "").is(200, `"roomId":"open"`)
		app.do("GET "+app.fleet()+"/rooms/open/connection", "").is(200)
		wantListed("open")

		app.do("DELETE "+app.fleet()+"/rooms/open", "").is(202)
		wantListed()
		app.as("", byCode, "").is(404, "shortCode")
		for _, name := range []string{"open", "mine"} {
			app.do("POST "+app.fleet()+"/rooms", `{"region":"Seattle","name":"`+name+`"}`).is(201)
			app.as("", app.on("GET /lobby/v3/%s/info/roomid/")+name, "").is(404)
		}
	})
}

func TestPublicListHasEveryLobbyOnceAcrossPages(t *testing.T) {
	t.Parallel()
	app := startHathora(t, testenv.RedisURL(t), hathora.Config{}).newApp("a")
	player, want := app.player(), []string{}
	for i := range 230 {
		want = append(want, fmt.Sprintf("r%03d", i))
		app.lobby(player, "public", "roomId="+want[i]).is(201)
		app.lobby(player, "local", "roomId=local-"+want[i]).is(201)
	}
	if got := slices.Sorted(slices.Values(app.listed())); !slices.Equal(got, want) {
		t.Fatalf("listed %d: %v", len(got), got)
	}
	app.as("", app.on("GET /lobby/v3/%s/info/roomid/local-r000"), "").is(404)
	app.as("", app.on("GET /lobby/v3/%s/info/roomid/local-r229"), "").is(200)
}

func TestAppKeepsTheIDAndSecretThatItBringsAndGoesWithItsSuspendedRooms(t *testing.T) {
	t.Parallel()
	f := startHathora(t, "", hathora.Config{})
	const brought = `"appId":"app-old","appName":"old","appSecret":"secret-from-before-the-move"`
	f.do("POST /apps/v2/apps", `{`+brought+`,"authConfiguration":{"nickname":{}}}`).is(201, brought)
	old := hathoraApp{hathoraFront: f, ID: "app-old"}
	old.login().is(404, "authConfiguration.anonymous")
	f.do("PATCH /apps/v2/apps/app-old", `{"authConfiguration":{"anonymous":{}}}`).is(200, brought)
	old.login().is(200)
	f.do("DELETE /apps/v2/apps/app-old", "").is(204)
	old.login().is(404, "no such app")

	app := f.newApp("a")
	app.lobby(app.player(), "public", "roomId=r").is(201)
	f.do(app.on("DELETE /apps/v2/apps/%s"), "").is(422, "1 live room")
	f.do("POST "+app.fleet()+"/rooms/r/suspend", "").is(204)
	// With such short windows, the process that never reports is soon lost.
	f.do("PATCH "+app.fleet(), `{"beat_interval_ms":100,"stale_after_ms":200,"remove_after_ms":200}`).is(200)
	testenv.Eventually(t, "the app to go", func() bool { return f.do(app.on("DELETE /apps/v2/apps/%s"), "").status == 204 })
	f.do("GET "+app.fleet(), "").is(404)
}
