package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/registry/api"
)

// request is one call of a route.
type request struct {
	method string
	path   path
	query  query
	body   any
	retry  policy
}

// call makes a request whose answer is a T.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var reply, none T
	if err := c.do(ctx, r, &reply); err != nil {
		return none, err
	}
	return reply, nil
}

func get[T any](ctx context.Context, c *Client, p path, q query) (T, error) {
	return call[T](ctx, c, request{method: "GET", path: p, query: q, retry: always})
}

func (c *Client) delete(ctx context.Context, p path) error {
	return c.do(ctx, request{method: "DELETE", path: p}, nil)
}

// do makes a request, as often as its policy allows, and decodes the answer into reply unless that is nil.
func (c *Client) do(ctx context.Context, r request, reply any) error {
	prepared, err := c.prepare(ctx, r)
	if err != nil {
		return err
	}
	return c.repeat(ctx, r.retry, func() *failure {
		sent := prepared.Clone(ctx)
		sent.Body, _ = prepared.GetBody() // a reader of bytes cannot fail
		return c.exchange(&c.calls, sent, reply)
	})
}

func (c *Client) prepare(ctx context.Context, r request) (*http.Request, error) {
	target, err := r.path.encode()
	if err != nil {
		return nil, err
	}
	var body []byte
	if r.body != nil {
		if body, err = marshal(r.body); err != nil {
			return nil, api.ErrInvalidRequest.Errorf("the request cannot be written as JSON: %v", err)
		}
	}
	prepared, err := http.NewRequestWithContext(ctx, r.method, c.url+target+r.query.encode(), bytes.NewReader(body))
	if err != nil {
		return nil, api.ErrInvalidRequest.Errorf("%v", err)
	}
	if body != nil {
		prepared.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		prepared.Header.Set("Authorization", "Bearer "+c.key)
	}
	if r.retry == keyed {
		key := idempotencyKey(ctx)
		if !fitsHeader(key) {
			return nil, api.ErrInvalidRequest.Errorf("Idempotency-Key: holds a control character")
		}
		prepared.Header.Set("Idempotency-Key", key)
	}
	return prepared, nil
}

func (c *Client) exchange(via *http.Client, sent *http.Request, reply any) *failure {
	response, err := via.Do(sent)
	if err != nil {
		return unanswered(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return c.refused(response)
	}
	body, err := io.ReadAll(response.Body)
	if err == nil && reply != nil && response.StatusCode != http.StatusNoContent {
		err = json.Unmarshal(extrafields.Gather(body), reply)
	}
	if err != nil {
		return unreadable(err)
	}
	return nil
}

// marshal leaves <, > and & alone, so that a room's config reaches its server as it was written.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
