package client

import (
	"context"

	"github.com/usher-rooms/usher/registry/api"
)

const anyVersion = "any"

// Reserve holds a seat in one room for every player of a party, or for none.
func (c *Client) Reserve(ctx context.Context, fleet string, party api.ReservationRequest) (api.Reservation, error) {
	body := struct {
		api.ReservationRequest
		Create  any `json:"create,omitempty"`
		Version any `json:"version,omitempty"`
	}{ReservationRequest: party}
	if party.NewRoom != nil {
		body.Create = party.NewRoom
	} else if party.Create {
		body.Create = true
	}
	if party.AnyVersion {
		body.Version = anyVersion
	} else if party.Version != 0 {
		body.Version = party.Version
	}
	return call[api.Reservation](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "reservations"), body: body, retry: keyed})
}

// FreeReservation frees the seats of a reservation that are still held.
func (c *Client) FreeReservation(ctx context.Context, fleet, id string) error {
	return c.delete(ctx, c.fleetPath(fleet, "reservations", id))
}

// Admit redeems a ticket at a room's door.
func (c *Client) Admit(ctx context.Context, fleet, room, ticket string) (api.Admission, error) {
	return call[api.Admission](ctx, c, request{method: "POST", path: c.roomPath(fleet, room, "admit"), body: api.AdmitRequest{Ticket: ticket}, retry: keyed})
}

// FreeSeat frees a held or admitted seat, and bans nobody.
func (c *Client) FreeSeat(ctx context.Context, fleet, room, player string) error {
	return c.delete(ctx, c.roomPath(fleet, room, "seats", player))
}
