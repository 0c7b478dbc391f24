package httpapi

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Upload and Save are routes whose bodies the server must hold. A room's save is stored as a build is.
var (
	Upload = httpio.Upload{Method: "POST", Path: buildsPath}
	Save   = httpio.Upload{Method: "POST", Path: savesPath}
)

func (a *API) uploadBuild(r *request) (any, error) {
	fleet := r.fleet
	if err := builds.CheckFleet(fleet.Env, fleet.Name); err != nil {
		return nil, err
	}
	if httpio.HeldLength(r.http) > limits.Build {
		return nil, builds.ErrTooLarge
	}
	a.uploads.Receive(r.http, func(body io.Reader, out *fasthttp.RequestCtx) error {
		build, err := a.builds.Put(fleet.Env, fleet.Name, body)
		if disk := new(fs.PathError); errors.As(err, &disk) {
			a.log.Error().Err(err).Msg("a build could not be stored")
			err = api.ErrInternal.Errorf("the front end cannot store the build: %v; see to its --data-dir", disk.Err)
		}
		if err != nil {
			return err
		}
		out.SetStatusCode(fasthttp.StatusCreated)
		return httpio.WriteJSON(out, build)
	}, a.refuse)
	return nil, nil
}

func (a *API) downloadBuild(r *request) (any, error) {
	file, err := a.builds.Read(r.fleet.Env, r.fleet.Name, r.id)
	if err != nil {
		return nil, err
	}
	r.http.SetContentType("application/octet-stream")
	r.http.SetBodyStream(&download{file, r.http.Conn(), a.uploads.Stall}, int(file.Size))
	return nil, nil
}

// download is the body of a reply that may take as long as the client keeps reading.
type download struct {
	file  io.ReadCloser
	conn  net.Conn
	stall time.Duration
}

func (d *download) Read(p []byte) (int, error) {
	if err := d.conn.SetWriteDeadline(time.Now().Add(d.stall)); err != nil {
		return 0, err
	}
	return d.file.Read(p)
}

func (d *download) Close() error { return d.file.Close() }
