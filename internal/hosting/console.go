package hosting

import (
	"cmp"
	"context"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var useConsole = store.NewScript[struct{ Order, Process, Machine string }]("hosting/use_console", store.Durable)

// Console writes a line to the standard input of a room's server, once it is in the audit log.
func (h *Hosting) Console(ctx context.Context, fleet store.Fleet, name string, input api.ConsoleInput) error {
	if err := cmp.Or(fleet.CheckRoom(name), limits.Field("line", limits.CheckLine(input.Line))); err != nil {
		return err
	}
	to, err := useConsole.Run(ctx, h.store, fleet, store.Request{"room": name, "line": input.Line, "order": store.RandomID(12)}.For([]string{name, input.Line}))
	if err != nil {
		return err
	}
	answer, err := h.relayAs(ctx, to.Machine, to.Order, agentapi.Order{
		Env: fleet.Env, Fleet: fleet.Name, Process: to.Process, Do: agentapi.DoInput, Line: input.Line, Logs: new(agentapi.LogAsk),
	})
	if answer.Refusal != "" {
		return api.ErrRoomClosed.Errorf("the line was not written: %s", clip(answer.Refusal, agentapi.ErrorBytes))
	}
	return err
}
