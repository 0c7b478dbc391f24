package signin

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

// Header must come with a session's cookie. A page of another site cannot send it, since no route that takes a session answers a preflight.
const Header = "Usher-Dashboard"

// cookieName keeps two ushers on one host apart. Over TLS, its prefix keeps a neighbouring subdomain from setting it.
func (s *SignIn) cookieName(kind string) string {
	name := fmt.Sprintf("usher-%.4x-%s", sha256.Sum256([]byte(s.PublicURL)), kind)
	if s.isSecure() {
		return "__Host-" + name
	}
	return name
}

func (s *SignIn) isSecure() bool { return strings.HasPrefix(s.PublicURL, "https:") }

// keep sets a cookie for a time, or with 0 removes it.
func (s *SignIn) keep(ctx *fasthttp.RequestCtx, kind string, value any, lasts time.Duration) {
	text, _ := json.Marshal(value) // it has only text
	var cookie fasthttp.Cookie
	cookie.SetKey(s.cookieName(kind))
	cookie.SetValue(base64.RawURLEncoding.EncodeToString(text))
	cookie.SetPath("/")
	cookie.SetHTTPOnly(true)
	cookie.SetSecure(s.isSecure())
	cookie.SetSameSite(fasthttp.CookieSameSiteLaxMode)
	if cookie.SetMaxAge(int(lasts.Seconds())); lasts == 0 {
		cookie.SetExpire(fasthttp.CookieExpireDelete)
	}
	ctx.Response.Header.SetCookie(&cookie)
}

func (s *SignIn) recall(ctx *fasthttp.RequestCtx, kind string, into any) (found bool) {
	text, err := base64.RawURLEncoding.AppendDecode(nil, ctx.Request.Header.Cookie(s.cookieName(kind)))
	return err == nil && json.Unmarshal(text, into) == nil
}

// Session returns the secret of the session that a request of the dashboard has, if any.
func (s *SignIn) Session(ctx *fasthttp.RequestCtx) []byte {
	var secret string
	if site := string(ctx.Request.Header.Peek("Sec-Fetch-Site")); s.Issuer != "" && len(ctx.Request.Header.Peek(Header)) > 0 && (site == "" || site == "same-origin") {
		s.recall(ctx, "session", &secret)
	}
	return []byte(secret)
}
