package httpapi

import "github.com/usher-rooms/usher/internal/metrics"

func (a *API) scrape(r *request) (any, error) {
	r.http.SetContentType(metrics.ContentType)
	return nil, a.metrics.Write(r.http)
}
