package hathora

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func loginRoutes() []route {
	return []route{
		{"POST", "/auth/v1/{appId}/login/anonymous", anyone, http.StatusOK, (*API).loginAnonymous},
		{"POST", "/auth/v1/{appId}/login/nickname", anyone, http.StatusOK, (*API).loginNickname},
	}
}

func (a *API) loginAnonymous(r *request) (any, error) {
	id := uuid.NewString()
	return a.login(r, "anonymous", authOf(r.app).Anonymous != nil, id, "guest-"+id[:8])
}

func (a *API) loginNickname(r *request) (any, error) {
	var body struct {
		Nickname string `json:"nickname"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	} else if err := limits.Field("nickname", limits.CheckID(body.Nickname)); err != nil {
		return nil, err
	}
	return a.login(r, "nickname", authOf(r.app).Nickname != nil, uuid.NewString(), body.Nickname)
}

func (a *API) login(r *request, kind string, enabled bool, id, name string) (any, error) {
	if !enabled {
		return nil, api.ErrNotFound.Errorf("authConfiguration.%s is not set for this app, so it has no such login", kind)
	} else if err := httpio.TooOften(r.http, a.logins.Take(a.Proxies.Source(r.http)), "logins from this address"); err != nil {
		return nil, err
	}
	claims := jwt.MapClaims{"type": kind, "id": id, "name": name, "iat": time.Now().Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(r.app.Secret))
	return map[string]string{"token": token}, err
}

var playerTokens = jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}))

// playerOf returns the id in the request's player token, which the client SDK sends with no scheme.
func playerOf(r *request) (string, error) {
	token := cmp.Or(string(httpio.Bearer(r.http)), string(bytes.TrimSpace(r.http.Request.Header.Peek("Authorization"))))
	if strings.Count(token, ".") != 2 {
		return "", api.ErrUnauthorized.Errorf("Authorization: send a player token, from a login to this app")
	}
	claims := jwt.MapClaims{}
	if _, err := playerTokens.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return []byte(r.app.Secret), nil }); err != nil {
		return "", api.ErrUnauthorized.Errorf("Authorization: the player token has expired, or is not signed with HS256 and this app's secret")
	}
	id, _ := claims["id"].(string)
	if limits.CheckID(id) != nil {
		return "", api.ErrUnauthorized.Errorf("Authorization: the player token needs a string id of 1 to %d bytes", limits.Text)
	}
	return id, nil
}
