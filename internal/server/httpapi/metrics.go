package httpapi

import "github.com/usher-rooms/usher/internal/server/metrics"

// countedRoute is a route with the counts of its answers.
type countedRoute struct {
	Route
	answers *metrics.Answers
}

func (a *API) scrape(r *request) (any, error) {
	r.http.SetContentType(metrics.ContentType)
	return nil, a.metrics.Write(r.http, r.key.Reach())
}
