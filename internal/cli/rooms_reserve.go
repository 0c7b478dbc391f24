package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func reserveCommand() *cobra.Command {
	var party api.ReservationRequest
	cmd := &cobra.Command{
		Use:               "reserve FLEET[/NAME] PLAYER...",
		Short:             "Hold seats for a party, as a matchmaker does",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			fleet, name, named := strings.Cut(args[0], "/")
			if fleet == "" || named && name == "" {
				return usagef("%s is not FLEET or FLEET/NAME", limits.Quote(args[0]))
			}
			party.Room, party.Players = name, args[1:]
			seats, err := r.Reserve(ctx, fleet, party)
			if err != nil {
				return err
			}
			r.json(seats)
			t := r.table("PLAYER", "ROOM", "TEAM", "TICKET")
			for _, ticket := range seats.Tickets {
				t.row(ticket.Player, seats.Room.ID, seats.Team, ticket.Ticket)
			}
			t.flush()
			return nil
		}),
	}
	flags := cmd.Flags()
	listFlag(flags, &party.Regions, "region", "try this `REGION`; may be repeated, in order of preference")
	listFlag(flags, &party.Team, "team", "join this `TEAM`; may be repeated, in order of preference")
	party.Attributes = pairsFlag(flags, "attr", "only a room with the attribute `KEY=VALUE`; may be repeated")
	parsedFlag(flags, &party.Where, "where", "only a room that meets these conditions, in `JSON` such as '{\"mmr\": {\"gte\": 1200}}'", func(text string) (map[string]api.Condition, error) {
		var where lenient.Where
		err := lenient.JSONText("where", text, &where)
		return where.Conditions(), err
	})
	flags.Func("data", "send JSON along with a seat, as `PLAYER=JSON`; may be repeated", func(pair string) error {
		player, data, _ := strings.Cut(pair, "=")
		if !json.Valid([]byte(data)) {
			return errors.New(`it is not PLAYER=JSON; a text needs its quotes, as in 'ada="mage"'`)
		} else if party.Data == nil {
			party.Data = map[string]json.RawMessage{}
		}
		party.Data[player] = json.RawMessage(data)
		return nil
	})
	flags.BoolVar(&party.Create, "create", false, "make a hosted room when none fits")
	flags.BoolVar(&party.AnyVersion, "any-version", false, "take a room of an older deployment too")
	flags.BoolVar(&party.AllowClosed, "allow-closed", false, "fill a seat of the named room when its server has closed it")
	flags.BoolVar(&party.Exclusive, "exclusive", false, "refuse a player who is inside another room of the fleet")
	scopeVariables(flags, "reserve")
	return cmd
}
