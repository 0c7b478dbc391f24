package hathora

import (
	"cmp"
	"context"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/registry/api"
)

// access says who may use a route.
type access int

const (
	// anyone and players are for game clients, in a browser too. The second takes a player's token.
	anyone access = iota
	players
	// backends takes no token either: the link carries its own proof, or the reply is the same for all.
	backends
	// The rest take a developer token: a key with that role, or an admin's.
	viewers
	matchmakers
	admins
	// envAdmins are not confined to one app, for what belongs to them all.
	envAdmins
)

var roles = map[access][]api.Role{viewers: {api.RoleViewer, api.RoleMatchmaker}, matchmakers: {api.RoleMatchmaker}, admins: {}, envAdmins: {}}

func (a access) forPlayers() bool { return a == anyone || a == players }

// authorize checks the request's token, and finds the app that its path names.
func (a *API) authorize(r *request, who access) (err error) {
	r.fleet.Env = a.config.Env
	if _, forDevelopers := roles[who]; forDevelopers {
		if err := a.authorizeDeveloper(r, who); err != nil {
			return err
		}
	}
	if r.fleet.Name != "" {
		if r.app, err = a.apps.get(r.fleet); err != nil {
			return err
		}
	}
	if who == players {
		r.player, err = playerOf(r)
	}
	return err
}

func (a *API) authorizeDeveloper(r *request, who access) (err error) {
	secret := httpio.Bearer(r.http)
	if len(secret) == 0 {
		return api.ErrUnauthorized.Errorf("send a usher key as the developer token, in the header Authorization: Bearer KEY")
	}
	if r.key, err = a.Keys.Find(context.Background(), secret); err != nil {
		return err
	}
	if err := httpio.TooOften(r.http, a.Keys.Throttle(r.key), "requests with this key"); err != nil {
		return err
	}
	if err := cmp.Or(r.key.CheckRole(roles[who]), r.key.CheckReach(r.fleet.Env, r.fleet.Name)); err != nil {
		return err
	}
	if who == envAdmins && r.key.Fleet != "" {
		return api.ErrForbidden.Errorf("this key is confined to app %s; this takes one for all of environment %s", r.key.Fleet, r.fleet.Env)
	}
	return nil
}
