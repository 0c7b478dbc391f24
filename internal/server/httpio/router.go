package httpio

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const maxSegments = 11

// pattern is a path split at its slashes. A segment in braces stands for any that is not empty.
type pattern []string

func compile(path string) pattern { return strings.Split(path[1:], "/") }

func split(path string, segments []string) []string {
	for segment := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/"), "/") {
		if segments = append(segments, segment); len(segments) == maxSegments {
			break
		}
	}
	return segments
}

func (p pattern) fits(segments []string) bool {
	if len(segments) != len(p) {
		return false
	}
	for i, want := range p {
		if segments[i] != want && (want[0] != '{' || segments[i] == "") {
			return false
		}
	}
	return true
}

// Router finds routes of type R. It reads the path as it was sent, so that an encoded slash or
// dots in a player's id stay part of the id.
type Router[R any] struct{ entries []entry[R] }

type entry[R any] struct {
	method  string
	pattern pattern
	route   R
}

// Add adds a route. A request takes the first that fits.
func (r *Router[R]) Add(method, path string, route R) {
	r.entries = append(r.entries, entry[R]{method, compile(path), route})
}

// Find returns the route for a method and a path, and calls bind for each segment in braces, with
// its name as written and its value.
func (r *Router[R]) Find(ctx *fasthttp.RequestCtx, method []byte, path string, bind func(name, value string)) (*R, error) {
	var space [maxSegments]string
	segments := split(path, space[:0])
	var allowed []string
	for i := range r.entries {
		e := &r.entries[i]
		if !e.pattern.fits(segments) {
			continue
		}
		if e.method == string(method) || e.method == "GET" && string(method) == "HEAD" {
			return &e.route, e.pattern.bind(segments, bind)
		}
		allowed = append(allowed, e.method)
	}
	if allowed == nil {
		return nil, api.ErrNotFound.Errorf("there is no route %s", limits.Quote(path))
	}
	slices.Sort(allowed)
	allowed = slices.Compact(allowed)
	ctx.Response.Header.Set("Allow", strings.Join(allowed, ", "))
	return nil, api.ErrMethodNotAllowed.Errorf("this route takes %s", strings.Join(allowed, " and "))
}

func (p pattern) bind(segments []string, bind func(name, value string)) error {
	for i, name := range p {
		if name[0] != '{' {
			continue
		}
		value, err := url.PathUnescape(segments[i])
		if err != nil {
			return limits.Field("path", fmt.Errorf("%s is not percent-encoded correctly", limits.Quote(segments[i])))
		}
		bind(name, value)
	}
	return nil
}
