package hosting

import (
	"context"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// ShowLog opens a process's log, and returns [Log.Next] as the caller may have it: masked, and only while allowed returns no error.
func (h *Hosting) ShowLog(ctx context.Context, fleet store.Fleet, id string, query api.LogsQuery, allowed func() error) (func(context.Context) ([]byte, error), error) {
	mask, err := h.Mask(ctx, fleet)
	if err != nil {
		return nil, err
	}
	log, err := h.OpenLog(ctx, fleet, id, query)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) ([]byte, error) {
		data, err := log.Next(ctx)
		if err == nil {
			err = allowed()
		}
		if err != nil {
			return nil, err
		}
		return []byte(mask(string(data))), nil
	}, nil
}
