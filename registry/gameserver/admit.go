package gameserver

import (
	"context"
	"fmt"

	"github.com/usher-rooms/usher/registry/api"
)

// Admit redeems a ticket and returns whose it was. It waits for usher, so call it
// away from the game loop; then call [Room.AddPlayer], or use [Room.Join] for both. A refusal wraps an
// [api.Code], such as [api.ErrTicketUsed]. Without usher, the ticket is the player's name.
func (r *Room) Admit(ctx context.Context, ticket string) (api.Admission, error) {
	s := r.server
	// Until usher has taken this session, the name may stand for an earlier match or for
	// another server's, whose tickets it would accept.
	select {
	case <-r.answered:
	case <-ctx.Done():
		return api.Admission{}, fmt.Errorf("usher has not heard of room %q yet: %w", r.name, ctx.Err())
	}
	s.mu.Lock()
	ended, suspending, refusal := r.ended, r.saved != nil, r.refusal
	s.mu.Unlock()
	switch {
	case suspending:
		return api.Admission{}, api.ErrRoomClosed.Errorf("room %q is suspended", r.name)
	case ended:
		return api.Admission{}, api.ErrRoomClosed.Errorf("room %q has ended", r.name)
	case refusal != nil:
		return api.Admission{}, refusal
	case s.alone():
		return r.admitLocal(ticket)
	}
	admission, err := s.client.Admit(ctx, s.options.Fleet, r.name, ticket)
	if err == nil && admission.Player == "" {
		return api.Admission{}, api.ErrUnavailable.Errorf("the answer names no player, and so is not usher's; check the URL and any proxy")
	}
	if admission.Team != "" {
		r.SetTeam(admission.Player, admission.Team)
	}
	return admission, err
}
