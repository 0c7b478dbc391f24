package cli

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

// setting ties one of a fleet's numbers to its flag.
type setting struct {
	// name is the API's.
	name   string
	value  int64
	change **int64
	usage  string
}

func settings(f api.Fleet, u *api.FleetUpdate) []setting {
	return []setting{
		{"beat_interval_ms", f.BeatIntervalMS, &u.BeatIntervalMS, "servers beat once in this `DURATION`"},
		{"stale_after_ms", f.StaleAfterMS, &u.StaleAfterMS, "a room is stale this `DURATION` after its last beat"},
		{"remove_after_ms", f.RemoveAfterMS, &u.RemoveAfterMS, "a room is removed this `DURATION` after its last beat"},
		{"lost_after_ms", f.LostAfterMS, &u.LostAfterMS, "a hosted process is lost when its machine has been silent for this `DURATION`"},
		{"hold_ms", f.HoldMS, &u.HoldMS, "a seat stays held for this `DURATION`"},
		{"admit_ms", f.AdmitMS, &u.AdmitMS, "a seat stays admitted for this `DURATION`"},
		{"reconnect_ms", f.ReconnectMS, &u.ReconnectMS, "a dropped player's seat is held for this `DURATION`"},
		{"room_lifetime_ms", f.RoomLifetimeMS, &u.RoomLifetimeMS, "a room drains after this `DURATION`; 0 is never"},
		{"drain_ms", f.DrainMS, &u.DrainMS, "a room closes this `DURATION` after its lifetime"},
		{"empty_timeout_ms", f.EmptyTimeoutMS, &u.EmptyTimeoutMS, "a room that is empty for this `DURATION` closes; 0 is never"},
		{"suspended_ttl_ms", f.SuspendedTTLMS, &u.SuspendedTTLMS, "a room that is suspended for this `DURATION` is destroyed; 0 is never"},
		{"max_rooms", f.MaxRooms, &u.MaxRooms, "the fleet has at most `N` rooms; 0 is no limit"},
	}
}

func (s setting) isDuration() bool { return strings.HasSuffix(s.name, "_ms") }

func (s setting) flag() string {
	return strings.ReplaceAll(strings.TrimSuffix(s.name, "_ms"), "_", "-")
}

func (s setting) format() string {
	switch {
	case s.value == 0:
		return "0"
	case s.isDuration():
		return formatMS(s.value)
	}
	return strconv.FormatInt(s.value, 10)
}

func (s setting) parse(text string) (int64, error) {
	if s.isDuration() {
		return parseMS(text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("it is not a whole number")
	}
	return n, nil
}

// toDefault is the value that puts any setting back.
const toDefault = "default"

func setFleetCommand() *cobra.Command {
	var update api.FleetUpdate
	var webhook api.Webhook
	var list listChange
	cmd := &cobra.Command{
		Use:   "set FLEET --SETTING VALUE...",
		Short: "Change a fleet's settings",
		Long: "Change the settings that are named, and make the fleet if it is new.\n" +
			"A duration is written as 500ms, 30s or 2h. The value \"" + toDefault + "\" puts a setting back.",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(cmd *cobra.Command, _ []string) error {
			// Variables are read later, so a secret that only stands in one is no mistake.
			if cmd.Flags().Changed("webhook-secret") && !cmd.Flags().Changed("webhook") {
				return errors.New("--webhook-secret goes with --webhook")
			}
			return nil
		}),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			if reflect.ValueOf(update).IsZero() && reflect.ValueOf(list).IsZero() {
				return usagef("name a setting to change")
			}
			before, err := r.Fleet(ctx, args[0])
			isNew := errors.Is(err, api.ErrNotFound)
			if isOutage(err) {
				return err
			}
			if err := list.apply(before.PublicList, &update); err != nil {
				return err
			}
			fleet, err := r.UpdateFleet(ctx, args[0], update)
			if err != nil {
				return err
			}
			if isNew {
				r.notef("made the fleet %s, which %s did not have", fleet.Name, r.env)
			}
			printFleet(r.output, fleet)
			return nil
		}),
	}
	flags := cmd.Flags()
	for _, s := range settings(api.Fleet{}, &update) {
		flags.Func(s.flag(), s.usage, func(text string) error {
			if text == toDefault {
				*s.change, update.Defaults = nil, append(update.Defaults, s.name)
				return nil
			}
			n, err := s.parse(text)
			*s.change = &n
			return err
		})
	}
	flags.Func("webhook", "send events to this `URL`; \""+toDefault+"\" sends none", func(url string) error {
		webhook.URL, update.Webhook = url, &webhook
		if url == toDefault {
			update.Webhook, update.Defaults = nil, append(update.Defaults, "webhook")
		}
		return nil
	})
	optionalFlag(flags, &update.PlayerEvents, "player-events", "`true` adds events for players who join or leave, and seats that expire", parseSwitch)
	list.define(flags)
	scopeVariables(flags, "set")
	flags.StringVar(&webhook.Secret, "webhook-secret", "", "the `SECRET` that signs the webhook; prefer USHER_WEBHOOK_SECRET")
	return cmd
}

// parseSwitch reads a setting that is off by default.
func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil && text != toDefault {
		return false, errors.New("it is neither true nor false")
	}
	return on, nil
}
