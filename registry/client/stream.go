package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// open makes a request whose answer has no time limit, and whose type must begin with contentType. The caller closes it.
func (c *Client) open(ctx context.Context, r request, contentType string) (body io.ReadCloser, err error) {
	prepared, err := c.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	err = c.repeat(ctx, r.retry, func() (f *failure) {
		body, f = c.openOnce(prepared.Clone(ctx), contentType)
		return f
	})
	return body, err
}

func (c *Client) openOnce(sent *http.Request, contentType string) (io.ReadCloser, *failure) {
	response, err := c.stream.Do(sent)
	if err != nil {
		return nil, unanswered(err)
	}
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), contentType) {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil, &failure{err: foreign(response.StatusCode)}
	}
	return nil, c.refused(response)
}

// download gives a code to the errors of reading an answer. brokeOff is the message, with a %v for the cause.
type download struct {
	io.ReadCloser
	brokeOff string
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = caused{api.ErrUnavailable.Errorf(d.brokeOff, err), err}
	}
	return n, err
}
