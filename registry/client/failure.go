package client

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// failure is an attempt that did not succeed.
type failure struct {
	err error
	// untouched is set when the request surely had no effect.
	untouched  bool
	retryAfter time.Duration
}

// transient says whether the same request may succeed later.
func (f *failure) transient() bool {
	return errors.Is(f.err, api.ErrUnavailable) || errors.Is(f.err, api.ErrRateLimited)
}

// caused reads as its first error, and is also its cause.
type caused struct {
	err, cause error
}

func (e caused) Error() string   { return e.err.Error() }
func (e caused) Unwrap() []error { return []error{e.err, e.cause} }

func unavailable(what string, cause error) error {
	return caused{api.ErrUnavailable.Errorf("%s: %v", what, cause), cause}
}

func unanswered(cause error) *failure {
	op, ok := errors.AsType[*net.OpError](cause)
	what := "usher did not answer"
	// A front end that serves TLS closes a plain connection without a word.
	if call, is := errors.AsType[*url.Error](cause); is && strings.HasPrefix(call.URL, "http://") && (errors.Is(cause, io.EOF) || errors.Is(cause, syscall.ECONNRESET)) {
		what += " (if it serves TLS, use https://)"
	}
	return &failure{err: unavailable(what, cause), untouched: ok && op.Op == "dial"}
}

func unreadable(cause error) *failure {
	return &failure{err: unavailable("the answer cannot be read", cause)}
}

// refused reads an answer that is not a success.
func (c *Client) refused(response *http.Response) *failure {
	const longestError, shortestSecret = 64 << 10, 8
	refusal := new(api.Error)
	body, err := io.ReadAll(io.LimitReader(response.Body, longestError))
	if err != nil || json.Unmarshal(body, refusal) != nil || refusal.Code == "" {
		refusal = foreign(response.StatusCode)
	}
	// A gateway may quote the request's headers.
	if len(c.key) >= shortestSecret {
		refusal.Message = strings.ReplaceAll(refusal.Message, c.key, "[key]")
	}
	return &failure{err: refusal, untouched: response.StatusCode/100 == 4, retryAfter: retryAfter(response.Header.Get("Retry-After"))}
}

// foreign gives a code to an answer that is not usher's, such as a proxy's.
func foreign(status int) *api.Error {
	code := api.ErrInvalidRequest
	switch {
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		code = api.ErrUnavailable
	case status == http.StatusTooManyRequests:
		code = api.ErrRateLimited
	case status == http.StatusRequestEntityTooLarge:
		code = api.ErrTooLarge
	}
	return code.Errorf("the answer %d %s is not usher's; check the URL and any proxy", status, http.StatusText(status))
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
