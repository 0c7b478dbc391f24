package httpapi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const maxSegments = 10

// pattern is a route with its path split. Routing reads the path as it was
// sent, so that an encoded slash or dots in a player's id stay part of the id.
type pattern struct {
	Route
	segments []string
}

func compile(routes []Route) []pattern {
	patterns := make([]pattern, len(routes))
	for i, route := range routes {
		patterns[i] = pattern{route, strings.Split(route.Path[1:], "/")}
	}
	return patterns
}

func (p *pattern) fits(segments []string) bool {
	if len(segments) != len(p.segments) {
		return false
	}
	for i, want := range p.segments {
		if segments[i] != want && (want[0] != '{' || segments[i] == "") {
			return false
		}
	}
	return true
}

// route finds the request's route, and fills in what its path names.
func (a *API) route(r *request, path string) (*pattern, error) {
	var space [maxSegments]string
	segments := space[:0]
	for segment := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/"), "/") {
		if segments = append(segments, segment); len(segments) == maxSegments {
			break
		}
	}
	var allowed []string
	method := r.http.Method()
	for i := range a.patterns {
		p := &a.patterns[i]
		if !p.fits(segments) {
			continue
		}
		if p.Method == string(method) || p.Method == "GET" && string(method) == "HEAD" {
			return p, r.bind(p, segments)
		}
		allowed = append(allowed, p.Method)
	}
	if allowed == nil {
		return nil, api.ErrNotFound.Errorf("there is no route %s", limits.Quote(path))
	}
	slices.Sort(allowed)
	r.http.Response.Header.Set("Allow", strings.Join(allowed, ", "))
	return nil, api.ErrMethodNotAllowed.Errorf("this route takes %s", strings.Join(allowed, " and "))
}

func (r *request) bind(p *pattern, segments []string) error {
	for i, name := range p.segments {
		if name[0] != '{' {
			continue
		}
		value, err := url.PathUnescape(segments[i])
		if err != nil {
			return limits.Field("path", fmt.Errorf("%s is not percent-encoded correctly", limits.Quote(segments[i])))
		}
		switch name {
		case "{env}":
			r.fleet.Env = value
		case "{fleet}":
			r.fleet.Name = value
		case "{name}":
			r.room = value
		default:
			r.id = value
		}
	}
	return nil
}
