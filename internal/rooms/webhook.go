package rooms

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/endpoint"
	"github.com/usher-rooms/usher/registry/api"
)

const webhookSetting = "webhook"

// webhookChange returns the setting's name and value as update_fleet.lua takes
// them, or nothing when the update leaves the webhook alone.
func webhookChange(update *api.FleetUpdate) ([]any, error) {
	if hook := update.Webhook; hook != nil {
		return []any{webhookSetting, hook.URL + " " + hook.Secret}, cmp.Or(endpoint.Check(*hook), endpoint.CheckStrength(hook.Secret))
	}
	if slices.Contains(update.Defaults, webhookSetting) {
		return []any{webhookSetting, ""}, nil
	}
	return nil, nil
}

// readWebhook reads what webhook.describe in lua/admin/lib/webhook.lua wrote.
func readWebhook(pairs map[string]string) (hook *api.Webhook, failure *api.WebhookFailure) {
	if url := pairs["webhook_url"]; url != "" {
		hook = &api.Webhook{URL: endpoint.Shown(url)}
	}
	if attempts, _ := strconv.Atoi(pairs["webhook_attempts"]); attempts > 0 {
		failure = &api.WebhookFailure{
			FirstFailedAt: record.Time(pairs["webhook_first_failed_at"]), Attempts: attempts, Error: pairs["webhook_error"],
			Paused: pairs["webhook_paused"] != "",
		}
	}
	return hook, failure
}
