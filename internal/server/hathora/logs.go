package hathora

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// streamType is the only type that the SDK takes for output.
const streamType = "application/octet-stream"

func logRoutes() []route {
	const path = "/logs/v1/{appId}/process/{processId}"
	return []route{
		{"GET", path, viewers, http.StatusOK, (*API).tailLog},
		{"GET", path + "/download", viewers, http.StatusOK, func(a *API, r *request) (any, error) { return nil, a.sendLog(r, api.LogsQuery{}) }},
	}
}

func (a *API) tailLog(r *request) (any, error) {
	follow := strings.ToLower(r.query.Get("follow"))
	lines, err := r.number("tailLines", 100, 0, math.MaxInt32)
	if err := cmp.Or(err, limits.Field("follow", limits.OneOf(follow, "true", "false"))); err != nil {
		return nil, err
	}
	return nil, a.sendLog(r, api.LogsQuery{Tail: new(int(lines)), Follow: follow == "true"})
}

func (a *API) sendLog(r *request, query api.LogsQuery) error {
	chunks, err := r.hosting().ShowLog(r.context(), r.fleet, r.id, query, a.Keys.Recheck(httpio.Bearer(r.http), r.key, r.fleet))
	if err != nil {
		return err
	}
	return a.Streams.Pour(r.http, streamType, chunks)
}
