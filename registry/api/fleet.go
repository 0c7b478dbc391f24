package api

import "encoding/json"

// Fleet is one game server program: its counts and its settings.
type Fleet struct {
	Env  string `json:"env"`
	Name string `json:"name"`
	// Rooms counts live rooms, StaleRooms among them.
	Rooms      int `json:"rooms"`
	StaleRooms int `json:"stale_rooms"`
	Players    int `json:"players"`
	Held       int `json:"held"`
	// Processes counts the hosted ones that have not stopped. Version is the current deployment, if any.
	SuspendedRooms int  `json:"suspended_rooms"`
	Processes      int  `json:"processes"`
	Version        *int `json:"version"`

	BeatIntervalMS int64 `json:"beat_interval_ms"`
	StaleAfterMS   int64 `json:"stale_after_ms"`
	RemoveAfterMS  int64 `json:"remove_after_ms"`
	LostAfterMS    int64 `json:"lost_after_ms"`
	HoldMS         int64 `json:"hold_ms"`
	AdmitMS        int64 `json:"admit_ms"`
	DrainMS        int64 `json:"drain_ms"`
	// Each of these five is off when it is 0.
	ReconnectMS    int64 `json:"reconnect_ms"`
	RoomLifetimeMS int64 `json:"room_lifetime_ms"`
	EmptyTimeoutMS int64 `json:"empty_timeout_ms"`
	SuspendedTTLMS int64 `json:"suspended_ttl_ms"`
	MaxRooms       int64 `json:"max_rooms"`

	// PlayerEvents adds the events about players' seats.
	PlayerEvents bool `json:"player_events"`
	// PublicList is nil while the fleet has none.
	PublicList *PublicList `json:"public_list"`

	// Webhook never shows its secret. Only an admin sees more of its URL than the scheme and host.
	Webhook *Webhook `json:"webhook"`
	// WebhookFailure is set while the webhook's receiver does not take its events.
	WebhookFailure *WebhookFailure `json:"webhook_failure"`
	// WebhookDeliveredAt is when the receiver last took an event, since the webhook was set.
	WebhookDeliveredAt *Time `json:"webhook_delivered_at,omitempty"`
	// Drains are those in force.
	Drains []FleetDrain `json:"drains"`
}

// Webhook is where a fleet's events are sent, signed as Standard Webhooks.
type Webhook struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitempty"`
}

// WebhookTest says whether a webhook's receiver took an event of the type [EventWebhookTest].
type WebhookTest struct {
	Delivered bool   `json:"delivered"`
	Error     string `json:"error,omitempty"`
}

// EventWebhookTest is sent to a webhook when an admin asks for it, and stands in no log.
const EventWebhookTest EventType = "webhook.test"

// WebhookFailure says why an event has not been delivered.
type WebhookFailure struct {
	FirstFailedAt Time   `json:"first_failed_at"`
	Attempts      int    `json:"attempts"`
	Error         string `json:"error"`
	// Paused is set once the receiver has answered 410. Nothing is sent until the webhook is set again.
	Paused bool `json:"paused"`
}

// FleetDrain drains the rooms that match every filter that is set, also those
// that come later, until it is undone.
type FleetDrain struct {
	Instance string `json:"instance,omitempty" lenient:"scope"`
	Region   string `json:"region,omitempty" lenient:"scope,unless=instance"`
	// Version matches hosted rooms of that deployment.
	Version int `json:"version,omitempty" lenient:"scope,unless=instance"`
	// ClosesInMS, if set, is when the rooms close.
	ClosesInMS *int64 `json:"closes_in_ms,omitempty" lenient:"deadline"`
}

// FleetUpdate changes the settings that it names, and leaves the rest.
type FleetUpdate struct {
	BeatIntervalMS *int64      `json:"beat_interval_ms,omitempty"`
	StaleAfterMS   *int64      `json:"stale_after_ms,omitempty"`
	RemoveAfterMS  *int64      `json:"remove_after_ms,omitempty"`
	LostAfterMS    *int64      `json:"lost_after_ms,omitempty"`
	MaxRooms       *int64      `json:"max_rooms,omitempty"`
	HoldMS         *int64      `json:"hold_ms,omitempty"`
	AdmitMS        *int64      `json:"admit_ms,omitempty"`
	ReconnectMS    *int64      `json:"reconnect_ms,omitempty"`
	RoomLifetimeMS *int64      `json:"room_lifetime_ms,omitempty"`
	DrainMS        *int64      `json:"drain_ms,omitempty"`
	EmptyTimeoutMS *int64      `json:"empty_timeout_ms,omitempty"`
	SuspendedTTLMS *int64      `json:"suspended_ttl_ms,omitempty"`
	Webhook        *Webhook    `json:"webhook,omitempty"`
	PlayerEvents   *bool       `json:"player_events,omitempty"`
	PublicList     *PublicList `json:"public_list,omitempty"`
	// Defaults lists, by their JSON names, the settings to put back to their defaults.
	Defaults []string `json:"-" lenient:"nulls"`
}

// MarshalJSON writes each of Defaults as null.
func (u FleetUpdate) MarshalJSON() ([]byte, error) {
	type plain FleetUpdate
	set, err := json.Marshal(plain(u))
	if err != nil {
		return nil, err
	}
	fields := map[string]json.RawMessage{}
	for _, name := range u.Defaults {
		fields[name] = nil
	}
	if err := json.Unmarshal(set, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// FleetList holds an environment's fleets.
type FleetList struct {
	Fleets []Fleet `json:"fleets"`
}

// Env is an environment with its counts.
type Env struct {
	Name    string `json:"name"`
	Fleets  int    `json:"fleets"`
	Rooms   int    `json:"rooms"`
	Players int    `json:"players"`
	Held    int    `json:"held"`
}

// EnvList holds the environments that exist.
type EnvList struct {
	Envs []Env `json:"envs"`
}
