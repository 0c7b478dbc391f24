package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// watch keeps what a tab asks for, and what goes wrong in it.
type watch struct {
	origin string
	// provider is one more origin that it may ask.
	provider string

	mu sync.Mutex
	// requests are "METHOD /path?query".
	requests []string
	waiting  map[string]bool
	errors   []string
	// failures are the requests that failed, and expected are parts of those that may.
	failures, expected []string
}

func (w *watch) see(event any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		path, isOwn := strings.CutPrefix(e.Request.URL, w.origin+"/")
		// The browser draws some of its own controls from data URLs.
		if !isOwn && !strings.HasPrefix(e.Request.URL, "data:") && (w.provider == "" || !strings.HasPrefix(e.Request.URL, w.provider)) {
			w.errors = append(w.errors, "a request to another origin: "+e.Request.URL)
		}
		w.requests = append(w.requests, e.Request.Method+" /"+path)
		if strings.HasPrefix(path, "v1/") {
			w.waiting[string(e.RequestID)] = true
		}
	case *network.EventResponseReceived:
		delete(w.waiting, string(e.RequestID))
	case *network.EventLoadingFailed:
		delete(w.waiting, string(e.RequestID))
	case *cdppage.EventFrameNavigated:
		clear(w.waiting)
	case *runtime.EventExceptionThrown:
		w.errors = append(w.errors, "an exception: "+quote(e.ExceptionDetails))
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			w.errors = append(w.errors, "a console error: "+quote(e.Args))
		}
	case *log.EventEntryAdded: // violations of the Content-Security-Policy come this way
		switch text := fmt.Sprintf("%s: %s", e.Entry.URL, e.Entry.Text); {
		case e.Entry.Level != "error":
		case e.Entry.Source == "network":
			w.failures = append(w.failures, text)
		default:
			w.errors = append(w.errors, "a console error: "+text)
		}
	}
}

// expectFailed lets requests fail whose URL or cause has one of these parts, such as "/keys/self" or "status of 404".
func (w *watch) expectFailed(parts ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.expected = append(w.expected, parts...)
}

// faults returns what has gone wrong since the last call.
func (w *watch) faults() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := w.errors
	for _, failure := range w.failures {
		if !slices.ContainsFunc(w.expected, func(part string) bool { return strings.Contains(failure, part) }) {
			found = append(found, "a failed request: "+failure)
		}
	}
	w.errors, w.failures = nil, nil
	return found
}

// asked counts the requests that have a part, such as "DELETE /v1/".
func (w *watch) asked(part string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.requests {
		if strings.Contains(request, part) {
			n++
		}
	}
	return n
}

func (w *watch) isIdle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.waiting) == 0
}
