package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/usher-rooms/usher/internal/server/signin"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// liar is a provider that says what a test has it say. e2e/dashboard has a real one.
type liar struct {
	*httptest.Server
	signer *ecdsa.PrivateKey
	// claims and answer go over what is right, in the token and in the query of the redirect.
	claims map[string]any
	answer url.Values
	nonce  string
}

func newLiar(t *testing.T) *liar {
	key := must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	l := &liar{signer: key}
	l.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": "%[1]s/in", "token_endpoint": "%[1]s/token", "jwks_uri": "%[1]s/keys", "id_token_signing_alg_values_supported": ["ES256"]}`, l.URL)
		case "/keys":
			json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public()}}})
		case "/in":
			answer := url.Values{"state": {r.FormValue("state")}, "code": {"c"}}
			maps.Copy(answer, l.answer)
			l.nonce = r.FormValue("nonce")
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
		case "/token":
			claims := map[string]any{"iss": l.URL, "aud": "usher", "sub": "7", "nonce": l.nonce, "exp": time.Now().Add(time.Hour).Unix(), "email": "mod@studio.example", "groups": []string{"cn=support,dc=studio"}}
			maps.Copy(claims, l.claims)
			signed := must.Get(must.Get(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: l.signer}, nil)).Sign(must.Get(json.Marshal(claims))))
			fmt.Fprintf(w, `{"access_token": "a", "id_token": %q}`, must.Get(signed.CompactSerialize()))
		}
	}))
	t.Cleanup(l.Close)
	return l
}

func (l *liar) config() Config {
	listen := "127.0.0.1:" + must.Get(redisproc.FreePort())
	return Config{Listen: listen, SignIn: signin.Config{
		Issuer: l.URL, ClientID: "usher", PublicURL: "http://" + listen + "/", Groups: []string{"ops=admin\r\n cn=support,dc=studio = Moderator:dev/arena\r\n"},
	}}
}

type browser struct{ http.Client }

func signInAt(config Config, to string) *browser {
	b := &browser{http.Client{Jar: must.Get(cookiejar.New(nil))}}
	b.get(config, "/ui/sign-in/start?to="+url.QueryEscape(to))
	return b
}

func (b *browser) get(config Config, path string) string {
	request := must.Get(http.NewRequest(http.MethodGet, "http://"+config.Listen+path, nil))
	request.Header.Set(signin.Header, "1")
	request.Close = true
	reply, err := b.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	return string(must.Get(io.ReadAll(reply.Body)))
}

func TestWhatIsWrongWithASignInLetsNobodyInAndIsNamed(t *testing.T) {
	l := newLiar(t)
	config, own := l.config(), l.signer
	startFront(t, config)
	for _, c := range []struct {
		cause, to string
		claims    map[string]any
		answer    url.Values
		forged    bool
	}{
		{cause: "issued by a different provider", claims: map[string]any{"iss": "https://other.example"}},
		{cause: "is from the issuer", answer: url.Values{"iss": {"https://other.example"}}},
		{cause: "expected audience", claims: map[string]any{"aud": "another"}},
		{cause: "another client as its audience", claims: map[string]any{"aud": []string{"usher", "another"}, "azp": "another"}},
		{cause: "nonce", claims: map[string]any{"nonce": "another"}},
		{cause: "its state", answer: url.Values{"state": {rand.Text()}}},
		{cause: "its state", answer: url.Values{"state": {"session"}}},
		{cause: "expired", claims: map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}},
		{cause: "signature", forged: true},
		{cause: "redirect", to: "//other.example"},
		{cause: "access_denied", answer: url.Values{"error": {"access_denied"}}},
		{cause: "in no group", claims: map[string]any{"groups": "Ops"}},
	} {
		if l.claims, l.answer, l.signer = c.claims, c.answer, own; c.forged {
			l.signer = must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		}
		b := signInAt(config, c.to)
		if status, self := b.get(config, "/ui/sign-in"), b.get(config, "/v1/keys/self"); !strings.Contains(status, c.cause) || !strings.Contains(self, "unauthorized") {
			t.Errorf("want a refusal for %q, and got %s with %s", c.cause, status, self)
		}
	}
	l.claims, l.answer, l.signer = map[string]any{"email_verified": false}, nil, own
	if self := signInAt(config, "#/audit").get(config, "/v1/keys/self"); !strings.Contains(self, `"name":"7","role":"moderator","env":"dev","fleet":"arena"`) {
		t.Errorf("with nothing wrong but an address that is not verified, the person is %s", self)
	}

	config = l.config()
	config.SignIn.Issuer += "/"
	startFront(t, config)
	if status := signInAt(config, "").get(config, "/ui/sign-in"); !strings.Contains(status, "calls itself the issuer") {
		t.Errorf("with a slash too many, the status is %s", status)
	}
}

func TestSessionEndsWithItsTimeOrItsRule(t *testing.T) {
	l := newLiar(t)
	config := l.config()
	config.RedisURL = testenv.RedisURL(t)
	startFront(t, config)
	b := signInAt(config, "")
	// Another front end has the same public URL, and so reads the same cookie.
	other := func(change func(*signin.Config)) string {
		c := config
		c.Listen = l.config().Listen
		change(&c.SignIn)
		startFront(t, c)
		return b.get(c, "/v1/keys/self")
	}
	if self := other(func(*signin.Config) {}); !strings.Contains(self, "mod@studio.example") {
		t.Errorf("on another front end the person is %s", self)
	}
	if self := other(func(c *signin.Config) { c.Groups = []string{"cn=support,dc=studio=viewer"} }); !strings.Contains(self, "unauthorized") {
		t.Errorf("once their group has another role, the person is %s", self)
	}

	config = l.config()
	config.SignIn.SessionLasts = time.Second
	f := startFront(t, config)
	signInAt(config, "")
	f.do("GET "+env+"/audit", "").is(200, `"actor":"mod@studio.example"`, "session.start")
	testenv.Eventually(t, "the session's end", func() bool { return !f.do("GET /v1/keys", "").has("session") })
}

func TestWrongSignInFlagsAreNamed(t *testing.T) {
	for cause, change := range map[string]func(*signin.Config){
		"--public-url": func(c *signin.Config) { c.PublicURL = "" }, "http is for loopback": func(c *signin.Config) { c.Issuer = "http://id.example" },
		`"ops"`: func(c *signin.Config) { c.Groups = []string{"ops"} }, `"ops=admin:"`: func(c *signin.Config) { c.Groups = []string{"ops=admin:"} },
		`"ops=agent"`: func(c *signin.Config) { c.Groups = []string{"ops=agent"} }, "needs --oidc-issuer": func(c *signin.Config) { c.Issuer = "" },
	} {
		c := signin.Config{Issuer: "https://id.example", ClientID: "usher", PublicURL: "https://usher.example", Groups: []string{"ops=admin"}}
		if change(&c); !strings.Contains(fmt.Sprint(c.Check()), cause) {
			t.Errorf("want %s in: %v", cause, c.Check())
		}
	}
}
