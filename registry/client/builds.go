package client

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/usher-rooms/usher/registry/api"
)

// UploadBuild streams a tar or tar.gz of size bytes, or of unknown size with -1.
// Only ctx limits how long it takes. It does not close body.
//
// A body of known size that can be read again, such as a file, is retried. Any other is sent once.
func (c *Client) UploadBuild(ctx context.Context, fleet string, body io.Reader, size int64) (api.Build, error) {
	var build api.Build
	if err := c.upload(ctx, request{method: "POST", path: c.fleetPath(fleet, "builds"), retry: keyed}, "the build", body, size, &build); err != nil {
		return api.Build{}, err
	}
	return build, nil
}

func (c *Client) upload(ctx context.Context, r request, what string, body io.Reader, size int64, reply any) error {
	prepared, err := c.prepare(ctx, r)
	if err != nil {
		return err
	}
	prepared.Header.Set("Content-Type", "application/octet-stream")
	// A refusal then comes before the upload, and is not lost in a broken pipe.
	prepared.Header.Set("Expect", "100-continue")
	prepared.ContentLength, prepared.GetBody = size, nil

	open, retry := rereadable(body, size)
	if r.retry == never {
		retry = never
	}
	return c.repeat(ctx, retry, func() *failure {
		sent, archive := prepared.Clone(ctx), &source{Reader: open()}
		sent.Body = io.NopCloser(archive)
		f := c.exchange(&c.stream, sent, reply)
		if cause := archive.err.Load(); f != nil && cause != nil && ctx.Err() == nil {
			return &failure{err: caused{api.ErrInvalidRequest.Errorf("%s cannot be read: %v", what, *cause), *cause}}
		}
		return f
	})
}

// rereadable gives each attempt a reader of its own, since net/http may still be reading the last one's.
func rereadable(body io.Reader, size int64) (open func() io.Reader, retry policy) {
	if file, ok := body.(interface {
		io.ReaderAt
		io.Seeker
	}); ok && size >= 0 {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return func() io.Reader { return io.NewSectionReader(file, start, size) }, keyed
		}
	}
	return func() io.Reader { return body }, never
}

// source remembers why it could not be read, so that the fault is not taken for usher's.
type source struct {
	io.Reader
	err atomic.Pointer[error]
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && err != io.EOF {
		s.err.Store(&err)
	}
	return n, err
}
