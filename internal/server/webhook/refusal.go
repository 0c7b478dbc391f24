package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// longestAsked bounds a Retry-After, so that one wrong header does not stop a webhook for days.
const longestAsked = time.Hour

// refusal is an answer that does not take the event.
type refusal struct {
	status int
	// retryAfter is 0 unless the receiver asked for a pause.
	retryAfter time.Duration
}

func refusalOf(reply *http.Response) refusal {
	r := refusal{status: reply.StatusCode}
	if r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable {
		r.retryAfter = min(max(retryAfter(reply.Header), 0), longestAsked)
	}
	return r
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// A date is on the receiver's clock.
	sent, _ := http.ParseTime(header.Get("Date"))
	return until.Sub(cmp.Or(sent, time.Now()))
}

func (r refusal) isGone() bool { return r.status == http.StatusGone }

func (r refusal) Error() string {
	text := fmt.Sprint("the receiver answered ", r.status)
	switch {
	case r.isGone():
		return text + ", so nothing is sent until the webhook is set again"
	case r.retryAfter > 0:
		return fmt.Sprint(text, ", and asked for a pause of ", r.retryAfter.Round(time.Second))
	case r.status/100 == 3:
		return text + ", and usher follows no redirect"
	}
	return text
}
