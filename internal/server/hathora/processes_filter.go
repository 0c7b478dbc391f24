package hathora

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// processFilter is the query of a list or a count. An empty part takes every process.
type processFilter struct {
	statuses, regions []string
	before            time.Time
}

func readProcessFilter(r *request) (f processFilter, err error) {
	f.statuses, f.regions = r.query["status"], r.query["region"]
	for _, status := range f.statuses {
		// No process is ever draining, but a backend may ask for those that are.
		if err := limits.OneOf(status, "starting", "running", "draining", "stopping", "stopped", processFailed); err != nil {
			return f, limits.Field("status", err)
		}
	}
	f.before, err = r.instant("before", time.Time{})
	return f, err
}

func (f *processFilter) takes(p *api.Process) bool {
	return (f.statuses == nil || slices.Contains(f.statuses, processStatus(p))) &&
		(f.regions == nil || slices.Contains(f.regions, p.Region)) &&
		(f.before.IsZero() || p.CreatedAt.Before(f.before))
}

// lists names those of hosting's lists that may have such a process.
func (f *processFilter) lists() (lists []string) {
	wants := func(statuses ...string) bool {
		return f.statuses == nil || slices.ContainsFunc(statuses, func(s string) bool { return slices.Contains(f.statuses, s) })
	}
	if wants("starting", "running", "stopping") {
		lists = append(lists, "live")
	}
	if wants("stopped", processFailed) {
		lists = append(lists, "stopped")
	}
	return lists
}

// findProcesses visits those that the query takes: the live ones, and then the stopped, each for as
// long as visit asks for more. One that stops meanwhile may come twice.
func (a *API) findProcesses(r *request, visit func(*api.Process) (more bool)) error {
	filter, err := readProcessFilter(r)
	if err != nil {
		return err
	}
	for _, list := range filter.lists() {
		// A short first page most often settles which are the latest.
		query := api.ProcessesQuery{Status: list, Limit: 2 * latestProcesses}
		for {
			page, err := r.hosting().Processes(r.context(), r.fleet, query)
			if err != nil {
				return err
			}
			enough := slices.ContainsFunc(page.Processes, func(p api.Process) bool {
				return a.regions.has(p.Region) && filter.takes(&p) && !visit(&p)
			})
			if enough || page.NextCursor == nil {
				break
			}
			query.Cursor, query.Limit = *page.NextCursor, limits.Page
		}
	}
	return nil
}

// instant returns a Unix time of the query, or otherwise when it is left out. It is in seconds, with
// any fraction. A number that would then lie past the year 5000 is milliseconds, as Date.now() gives.
func (r *request) instant(name string, otherwise time.Time) (time.Time, error) {
	const mostSeconds = 1e11
	text := r.query.Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > 1000*mostSeconds {
		return time.Time{}, limits.Field(name, fmt.Errorf("%s is not a Unix time", limits.Quote(text)))
	}
	if n <= mostSeconds {
		n *= 1000
	}
	return time.UnixMilli(int64(math.Round(n))), nil
}
