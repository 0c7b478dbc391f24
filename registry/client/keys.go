package client

import (
	"context"

	"github.com/usher-rooms/usher/registry/api"
)

// CreateKey makes an API key. Only the request confines it, not the client's Env.
//
// The secret is sent once. If that answer was lost, CreateKey returns the key
// without its secret, and an [api.ErrUnavailable]: revoke it and make another.
func (c *Client) CreateKey(ctx context.Context, wanted api.KeyRequest) (api.Key, error) {
	key, err := call[api.Key](ctx, c, request{method: "POST", path: path{"v1", "keys"}, body: wanted, retry: keyed})
	if err == nil && key.Key == "" {
		err = api.ErrUnavailable.Errorf("%s was made, but the answer with its secret was lost; revoke it and make another", key.ID)
	}
	return key, err
}

// Keys returns the keys that are no wider than the client's, without their secrets.
func (c *Client) Keys(ctx context.Context) ([]api.Key, error) {
	list, err := get[api.KeyList](ctx, c, path{"v1", "keys"}, nil)
	return list.Keys, err
}

// RevokeKey ends the key that has this id.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.delete(ctx, path{"v1", "keys", id})
}
