package httpapi

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/backup"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/registry/api"
)

// Import is a route whose body the server must hold.
var Import = httpio.Upload{Method: "POST", Path: "/v1/import"}

func (r *request) needUnconfined(query params) error {
	if r.key.Env != "" || r.key.Fleet != "" {
		return api.ErrForbidden.Errorf("a backup spans every environment, so this takes an admin key that is not confined")
	}
	return r.query(query)
}

func (a *API) exportBackup(r *request) (any, error) {
	var allowsMissing bool
	if err := r.needUnconfined(params{"allow_missing_builds": &allowsMissing}); err != nil {
		return nil, err
	}
	// Once the reply has begun, a failure can only cut it off.
	write, err := a.backups.Export, a.backups.CheckBuilds(r.context())
	if allowsMissing {
		write = a.backups.ExportAllowingMissing
	}
	if err != nil && (!allowsMissing || !errors.Is(err, api.ErrBuildMissing)) {
		return nil, err
	}
	actor, recheck := r.key.Name, a.recheck(r)
	from, to := io.Pipe()
	var begin sync.Once
	chunk := make([]byte, 64<<10)
	return nil, a.streams.Pour(r.http, "application/octet-stream", func(ctx context.Context) ([]byte, error) {
		begin.Do(func() {
			context.AfterFunc(ctx, func() { from.CloseWithError(ctx.Err()) })
			go func() { to.CloseWithError(a.export(ctx, write, to, actor)) }()
		})
		if err := recheck(); err != nil {
			return nil, err
		}
		n, err := from.Read(chunk)
		return chunk[:n], err
	})
}

func (a *API) export(ctx context.Context, write func(context.Context, io.Writer) error, to io.Writer, actor string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = httpio.LogPanic(a.log, cause)
		}
	}()
	if err := write(ctx, to); err != nil {
		a.log.Warn().Err(err).Str("actor", actor).Msg("an export broke off")
		// Whatever the cause, it must not be taken for the end.
		return io.ErrClosedPipe
	}
	a.log.Info().Str("actor", actor).Msg("a backup was exported")
	return nil
}

func (a *API) importBackup(r *request) (any, error) {
	if err := r.needUnconfined(params{}); err != nil {
		return nil, err
	}
	if httpio.HeldLength(r.http) > backup.MostBytes {
		return nil, backup.ErrTooLarge
	}
	caller := r.key.Caller()
	a.uploads.Receive(r.http, func(body io.Reader, out *fasthttp.RequestCtx) error {
		imported, err := a.backups.Import(a.open, caller, body)
		if disk := new(fs.PathError); errors.As(err, &disk) {
			a.log.Error().Err(err).Msg("a backup could not be spooled")
			err = api.ErrInternal.Errorf("the front end cannot hold the backup: %v; see to its --data-dir", disk.Err)
		}
		if err != nil {
			return err
		}
		return httpio.WriteJSON(out, imported)
	}, a.refuse)
	return nil, nil
}
