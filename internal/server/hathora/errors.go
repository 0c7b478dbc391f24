package hathora

import (
	"cmp"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/registry/api"
)

const errNotServed api.Code = "not_served"

// statuses gives error codes the statuses that the SDK turns into an ApiError. Any other is a 422,
// which is Hathora's for a request that is not valid or cannot be carried out.
var statuses = map[api.Code]int{
	api.ErrRoomExists:       http.StatusBadRequest,
	api.ErrUnauthorized:     http.StatusUnauthorized,
	api.ErrForbidden:        http.StatusUnauthorized,
	api.ErrNotFound:         http.StatusNotFound,
	api.ErrRoomNotFound:     http.StatusNotFound,
	api.ErrRoomDestroyed:    http.StatusNotFound,
	api.ErrMethodNotAllowed: http.StatusMethodNotAllowed,
	api.ErrTooLarge:         http.StatusRequestEntityTooLarge,
	api.ErrRateLimited:      http.StatusTooManyRequests,
	api.ErrInternal:         http.StatusInternalServerError,
	errNotServed:            http.StatusNotImplemented,
	api.ErrUnavailable:      http.StatusServiceUnavailable,
}

func (a *API) refuse(ctx *fasthttp.RequestCtx, err error) {
	refusal := httpio.Refusal(a.Log, err)
	httpio.Refuse(ctx, cmp.Or(statuses[refusal.Code], http.StatusUnprocessableEntity), map[string]string{"message": refusal.Message})
}
