package run

import (
	"context"

	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/registry/api"
)

// beat sends one report and obeys the answer.
func (r *room) beat(ctx context.Context, now state) {
	report := api.Report{Name: r.Room, Session: r.session, Capacity: r.Capacity, Phase: now.phase, KeepSeats: !now.counted, Connect: r.connect()}
	if now.counted {
		report.PlayerCount = &now.players
	}
	if commands, err := r.usher.Beat(ctx, report); err == nil {
		r.obey(commands)
	}
}

func (r *room) connect() api.Connect {
	return api.Connect{Host: r.PublicHost, Port: r.Port, Transport: string(r.Transport)}
}

// obey does what can be done from outside a server.
func (r *room) obey(commands []api.Command) {
	kicked := map[string]bool{}
	for _, command := range commands {
		switch command.Do {
		case api.DoClose:
			if !r.closing {
				r.Log.Info().Str("reason", command.Reason).Msg("usher has closed the room; stopping the server")
				r.closing = true
				r.stop()
			}
		case api.DoKick:
			if kicked[command.Player] = true; r.KickInput != "" && !r.kicked[command.Player] {
				r.kick(command.Player)
			}
		}
	}
	r.kicked = kicked
}

func (r *room) kick(player string) {
	line, err := console.KickLine(r.KickInput, player)
	if err == nil {
		err = r.console.say(line)
	}
	if err != nil {
		r.Log.Warn().Err(err).Msg("a player who was removed is not kicked")
	}
}
