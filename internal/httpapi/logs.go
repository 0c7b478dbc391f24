package httpapi

import (
	"context"
	"errors"
	"io"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/registry/api"
)

// logStream is the body of a reply that carries a process's output.
type logStream struct {
	*flow
	log    *hosting.Log
	mask   hosting.Mask
	unsent []byte
}

func (a *API) logs(r *request) (any, error) {
	var q api.LogsQuery
	if err := r.query(params{"follow": &q.Follow, "tail": &q.Tail}); err != nil {
		return nil, err
	}
	mask, err := a.maskFor(r)
	if err != nil {
		return nil, err
	}
	f, err := a.newFlow(r)
	if err != nil {
		return nil, err
	}
	log, err := a.hosting.OpenLog(r.context(), r.target(), r.id, q)
	if err != nil {
		f.close()
		return nil, err
	}
	r.http.Response.Header.Set("X-Content-Type-Options", "nosniff")
	r.http.Response.ImmediateHeaderFlush = true
	f.begin(r, "text/plain; charset=utf-8", &logStream{flow: f, log: log, mask: mask})
	return nil, nil
}

// Read fails when output is missing, so that the client sees a body that was cut off.
func (s *logStream) Read(p []byte) (n int, err error) {
	defer s.recoverInto(&n, &err)
	for len(s.unsent) == 0 {
		if s.unsent, err = s.log.Next(s.ctx); errors.Is(err, context.Canceled) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		} else if err := s.checkKey(); err != nil {
			return 0, err
		}
		s.unsent = []byte(s.mask(string(s.unsent)))
	}
	n = copy(p, s.unsent)
	s.unsent = s.unsent[n:]
	return n, s.allowWrite()
}

func (s *logStream) Close() error {
	s.close()
	return nil
}
