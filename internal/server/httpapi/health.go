package httpapi

import (
	"context"
	"errors"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

type status struct {
	Status string `json:"status"`
}

func (a *API) health(*request) (any, error) {
	return status{"ok"}, nil
}

func (a *API) ready(*request) (any, error) {
	err := a.registry.Ping(context.Background())
	if errors.As(err, new(store.UnfitError)) {
		return nil, err
	}
	// Anyone may ask, so the answer does not say where Redis is.
	if err != nil {
		return nil, api.ErrUnavailable.Errorf("the store cannot be used; usher's log has the cause")
	}
	return status{"ok"}, nil
}
