package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/server/signin"
	"github.com/usher-rooms/usher/internal/testing/daemon"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// office is two front ends behind nginx, with oidc-provider as their provider.
type office struct {
	*studio
	public, issuer string
	provider       *daemon.Daemon
}

func newOffice(t *testing.T) *office {
	for what, err := range map[string]error{
		"nginx": second(exec.LookPath("nginx")), "node": second(exec.LookPath("node")),
		"oidc-provider (make npm-packages)": second(os.Stat("testdata/provider/node_modules")),
	} {
		if err != nil {
			testenv.Missing(t, what, err)
		}
	}
	o := new(office)
	var front, port string
	o.studio = newStudio(t, func(config *server.Config) {
		front, port = "127.0.0.1:"+must.Get(redisproc.FreePort()), must.Get(redisproc.FreePort())
		o.public, o.issuer = "http://"+front, "http://127.0.0.1:"+port
		config.RedisURL, config.DataDir, config.TrustedProxies = testenv.Standalone(t).URL(), t.TempDir(), []string{"127.0.0.1"}
		config.SignIn = signin.Config{
			Issuer: o.issuer, ClientID: "usher", ClientSecret: "the-client-secret", PublicURL: o.public, Groups: []string{"ops=admin", "support=moderator:dev"},
		}
	})
	other := &studio{t: t, ctx: o.ctx, config: o.config}
	other.config.Listen = "127.0.0.1:0"
	other.start()
	t.Cleanup(other.stop)

	dir := t.TempDir()
	must.Do(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, `daemon off; master_process off; pid pid; events {}
		http { access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
		upstream usher { server %s; server %s; } server { listen %s; location / { proxy_pass http://usher; } } }`,
		o.config.Listen, strings.TrimPrefix(other.url, "http://"), front), 0o600))
	t.Cleanup(must.Get(daemon.Start(o.ctx, exec.Command("nginx", "-p", dir, "-c", "nginx.conf", "-e", "log"), "tcp", front)).Kill)
	o.provider = must.Get(daemon.Start(o.ctx, exec.Command("node", "testdata/provider/provider.js", port, o.public+"/ui/sign-in/callback"), "tcp", "127.0.0.1:"+port))
	t.Cleanup(o.provider.Kill)
	return o
}

func second[T any](_ T, err error) error { return err }

func (o *office) signIn(account, route string) *page {
	p := newPage(o.t, o.public)
	p.provider = o.issuer
	p.load("/ui/" + route)
	p.link("Sign in with your account").click()
	p.link(account).click()
	return p
}

// status is that of a request which the page makes with its session.
func (p *page) status(method, path, body string) int {
	return eval[int](p, fmt.Sprintf(`fetch(%q, {method: %q, body: %q || undefined, headers: {"Usher-Dashboard": "1"}}).then((reply) => reply.status)`, path, method, body))
}

func TestModeratorSignsInRemovesAPlayerAndCannotDeploy(t *testing.T) {
	o := newOffice(t)
	o.beat("arena", report("duel", 2, 4))
	o.startAgent()
	o.deployGame("guess")
	match := o.hostRoom("guess", "match")
	must.Get(o.admin.Deploy(o.ctx, "guess", api.DeploymentRequest{Command: []string{"/bin/true"}, Activate: "manual"}))

	p := o.signIn("mod", "#/rooms?env=dev&room=arena%2Fduel")
	p.button("Remove from room: duel-p1").click()
	p.button("Remove player").click()
	p.row("duel-p1").awaitText("Removed")
	p.awaitJS("[document.cookie, sessionStorage.length, localStorage.length]", []any{"", 0, 0})

	p.visit("#/servers?fleet=guess&section=deployments")
	p.row("Version 2").await()
	p.css(".caller").awaitText("mod@studio.example", "moderator")
	p.css("main button").awaitGone()
	p.expectFailed("status of 403", "status of 401")
	for path, want := range map[string]int{"/v1/envs/dev/fleets/guess/deployments": 403, "/v1/envs/prod/fleets/arena/rooms/duel/players/x/kick": 403} {
		if got := p.status("POST", path, "{}"); got != want {
			t.Errorf("POST %s gets %d", path, got)
		}
	}

	// The log is followed through nginx, which would otherwise hold it back.
	p.visit("#/servers?fleet=guess&section=processes&process=" + match.Instance)
	p.text("Following").await()
	o.play(match, "late-comer")
	p.role("log", "Output").awaitText("late-comer")

	admin := o.signIn("lead", "#/audit")
	admin.row("duel-p1").awaitText("mod@studio.example", "Removed a player")
	admin.link("Keys").click()
	admin.checkServersView("sessions")
	p.expectFailed("ERR_INCOMPLETE_CHUNKED_ENCODING") // the log that they follow is cut off
	admin.button("End session mod@studio.example").click()
	admin.dialog("End session?").button("End session").click()
	p.text("Your session has ended").await()

	admin.button("Sign out").click()
	admin.link("Sign in with your account").await()
	admin.axe("sign-in-with-provider")
	if keys := must.Get(o.admin.Keys(o.ctx)); slices.ContainsFunc(keys, func(k api.Key) bool { return k.Source == "session" }) {
		t.Errorf("a session is left among %s", quote(keys))
	}
}

func TestPersonInNoGroupGetsNothingAndKeysWorkWithoutTheProvider(t *testing.T) {
	o := newOffice(t)
	p := o.signIn("guest", "")
	p.role("alert", "*").awaitText("guest@studio.example is in no group that has a role here", "everyone")
	p.expectFailed("status of 401")
	if got := p.status("GET", "/v1/envs", ""); got != 401 {
		t.Errorf("their request gets %d", got)
	}
	o.provider.Kill()
	p.link("Sign in with your account").click()
	p.role("alert", "*").awaitText("does not answer", "keys still work")
	p.pasteKey(adminKey)
	p.text("No live rooms").await()
}

func TestAnotherSiteCannotMakeASignedInBrowserAct(t *testing.T) {
	o := newOffice(t)
	o.beat("arena", report("duel", 1, 4))
	p := o.signIn("lead", "")
	p.row("duel").await()
	// To a browser another port is the same site, so it does send the cookie.
	drain := o.public + "/v1/envs/dev/fleets/arena/drain"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<link rel="icon" href="data:,"><form method="post" enctype="text/plain" action=%q><button>Win a prize</button></form>`, drain)
	}))
	t.Cleanup(site.Close)
	p.provider = site.URL
	p.do(chromedp.Navigate(site.URL))
	for _, how := range []string{`mode: "no-cors"`, `headers: {"Usher-Dashboard": "1"}`, `mode: "no-cors", headers: {"Usher-Dashboard": "1"}`} {
		p.run(fmt.Sprintf(`fetch(%q, {method: "POST", credentials: "include", %s}).then(() => 0, () => 0)`, drain, how))
	}
	p.button("Win a prize").click()
	p.text("unauthorized").await()
	p.faults() // the browser has logged each refusal
	if drains := o.fleetNow("arena").Drains; len(drains) > 0 {
		t.Fatalf("the fleet has the drains %s", quote(drains))
	}
	p.expectFailed("favicon", "status of 401")
	p.load("/ui/")
	if got := p.status("POST", drain, ""); got != 202 {
		t.Errorf("the dashboard's own request gets %d", got)
	}
}
