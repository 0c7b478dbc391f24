package webhook

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

var readWebhook = store.NewScript[struct{ URL, Secret string }]("admin/read_webhook")

// Test sends a fleet's webhook one event, apart from all others.
func (s *Sender) Test(ctx context.Context, fleet store.Fleet) (api.WebhookTest, error) {
	hook, err := readWebhook.Run(ctx, s.store, fleet, nil)
	if err != nil {
		return api.WebhookTest{}, err
	}
	now := time.Now()
	// No event of the log has such an id.
	id := fmt.Sprint(now.UnixMilli(), "-", 1e9+rand.Int64N(1e9))
	if err := post(ctx, s.client, api.Webhook(hook), api.Event{ID: id, Type: api.EventWebhookTest, At: api.Time{Time: now}, Env: fleet.Env, Fleet: fleet.Name}); err != nil {
		return api.WebhookTest{Error: err.Error()}, nil //nolint:nilerr // it is the receiver's
	}
	return api.WebhookTest{Delivered: true}, nil
}
