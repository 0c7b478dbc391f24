package httpapi

import "github.com/usher-rooms/usher/registry/api"

func (a *API) createKey(r *request, request api.KeyRequest) (any, error) {
	r.http.Response.Header.Set("Cache-Control", "no-store")
	return a.keys.Create(r.context(), r.key, r.caller().IdempotencyKey, request)
}

func (a *API) listKeys(r *request) (any, error) {
	keys, err := a.keys.List(r.context(), r.key)
	return api.KeyList{Keys: keys}, err
}

func (a *API) revokeKey(r *request) (any, error) {
	return nil, a.keys.Revoke(r.context(), r.key, r.id)
}

func (*API) ownKey(r *request) (any, error) { return r.key.Key, nil }
