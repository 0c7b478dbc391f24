package httpapi

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"net/http"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// reservationBody takes what the Go type has no place for: a limit with a fraction, as latencies
// have, which attributes are numbers, and the fields that have several forms.
type reservationBody struct {
	api.ReservationRequest
	MaxLatencyMS float64                   `json:"max_latency_ms"`
	Attributes   map[string]lenient.Scalar `json:"attributes"`
	Create       createField               `json:"create" lenient:"flag"`
	Version      versionField              `json:"version"`
	Where        lenient.Where             `json:"where"`
	Team         lenient.Scalars           `json:"team"`
}

// attributes returns them as they were written, and with each number in its shortest spelling.
func (b *reservationBody) attributes() (asSent, byValue map[string]string) {
	if len(b.Attributes) == 0 {
		return nil, nil
	}
	asSent, byValue = map[string]string{}, map[string]string{}
	for key, value := range b.Attributes {
		asSent[key], byValue[key] = value.Text, cmp.Or(value.Respelled, value.Text)
	}
	return asSent, byValue
}

// request rounds the limit up, and keeps the latencies that were over it so.
func (b *reservationBody) request() api.ReservationRequest {
	limit := math.Copysign(math.Ceil(min(math.Abs(b.MaxLatencyMS), limits.MaxDurationMS)), b.MaxLatencyMS)
	for _, latencies := range b.Latencies {
		for region, ms := range latencies {
			if ms > b.MaxLatencyMS && ms <= limit {
				latencies[region] = limit + 1
			}
		}
	}
	request := b.ReservationRequest
	request.MaxLatencyMS, request.Where = int64(limit), b.Where.Conditions()
	request.Create, request.NewRoom, request.Version, request.AnyVersion = b.Create.wanted, b.Create.room, b.Version.number, b.Version.isAny
	for _, team := range b.Team.Items {
		request.Team = append(request.Team, team.Text)
	}
	return request
}

func (a *API) reserve(r *request, body reservationBody) (any, error) {
	httpio.WorkOf(r.http).NeedCaller()
	request := body.request()
	asSent, byValue := body.attributes()
	// The number 1.50 means both 1.5 and the text "1.50", and a search asks for one value.
	if request.Room == "" && !maps.Equal(asSent, byValue) {
		first := request
		first.Attributes, first.Create, first.NewRoom = byValue, false, nil
		if reservation, err := r.registry().Reserve(r.context(), r.fleet, first); !errors.Is(err, api.ErrNoRoom) {
			return &reservation, err
		}
	}
	request.Attributes = asSent
	reservation, err := r.registry().Reserve(r.context(), r.fleet, request)
	return &reservation, err
}

func (a *API) admit(r *request, request api.AdmitRequest) (any, error) {
	admission, err := r.registry().Admit(r.context(), r.fleet, r.room, request.Ticket)
	// At the door a closed room is a refusal like any other, and elsewhere a conflict.
	if errors.Is(err, api.ErrRoomClosed) {
		err = statusError{err, http.StatusForbidden}
	}
	return admission, err
}

func (a *API) freeReservation(r *request) (any, error) {
	return nil, r.registry().FreeReservation(r.context(), r.fleet, r.id)
}

func (a *API) freeSeat(r *request) (any, error) {
	return nil, r.registry().FreeSeat(r.context(), r.fleet, r.room, r.id)
}

func (a *API) player(r *request) (any, error) {
	if err := r.scopedQuery(&r.fleet.Name, params{}); err != nil {
		return nil, err
	}
	return r.registry().Player(r.context(), r.fleet, r.id)
}

func (a *API) players(r *request) (any, error) {
	var q api.PlayersQuery
	if err := r.scopedQuery(&q.Fleet, params{"q": &q.Search, "limit": &q.Limit, "cursor": &q.Cursor}); err != nil {
		return nil, err
	}
	r.mayWait()
	return a.view.Players(r.context(), r.fleet.Env, q)
}
