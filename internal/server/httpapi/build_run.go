package httpapi

import (
	"context"
	"io"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) runBuild(r *request) (any, error) {
	run, err := r.hosting().RunBuild(r.context(), r.fleet, agentapi.Source{Build: r.id})
	if err != nil {
		return nil, err
	}
	recheck, ended := a.recheck(r), false
	return nil, a.streams.Pour(r.http, "application/x-ndjson", func(ctx context.Context) ([]byte, error) {
		if ended {
			return nil, io.EOF
		}
		output, result, err := run.Next(ctx)
		if err != nil {
			return nil, err
		}
		lines := store.JSON(api.BuildLine{Output: string(output)}) + "\n"
		if ended = result != nil; ended {
			lines += store.JSON(api.BuildLine{Result: result}) + "\n"
		}
		return []byte(lines), recheck()
	})
}
