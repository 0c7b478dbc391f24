package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/chromium"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// patience is far longer than anything should take.
const patience = 60 * time.Second

var (
	closeBrowser = func() {}
	startBrowser = sync.OnceValues(func() (*chromium.Browser, error) {
		browser, err := chromium.Start(context.Background())
		if err == nil {
			closeBrowser = browser.Close
		}
		return browser, err
	})
)

// page is a tab with storage of its own. As an element, it is the whole document.
type page struct {
	element
	*watch
	t   *testing.T
	ctx context.Context
}

// open returns a page that is signed in with a key, and is at a route such as "#/rooms?q=eu".
func (s *studio) open(key, route string) *page {
	s.t.Helper()
	p := newPage(s.t, s.url)
	p.signIn(key, route)
	return p
}

// newPage returns a blank tab of 1440 by 900 pixels, which may ask one origin for things.
func newPage(t *testing.T, origin string) *page {
	t.Helper()
	if _, err := chromium.Program(); err != nil {
		testenv.Missing(t, "Chromium", err)
	}
	browser, err := startBrowser()
	must.Do(t, err)
	p := &page{t: t, watch: &watch{origin: origin, waiting: map[string]bool{}}}
	// On a starved machine usher gives up on its store, and the page asks again. If that lasts, a wait fails.
	p.expectFailed("status of 503")
	p.element = element{page: p, what: "the page"}
	var closeTab func()
	p.ctx, closeTab = browser.NewTab(chromedp.WithListener(p.see))
	t.Cleanup(func() {
		for _, fault := range p.faults() {
			t.Error(fault)
		}
		closeTab()
	})
	must.Do(t, chromedp.Do(p.ctx))
	p.send("Emulation.setFocusEmulationEnabled", args{"enabled": true})
	p.resize(1440, 900)
	p.scheme("light")
	return p
}

func (p *page) signIn(key, route string) {
	p.t.Helper()
	p.load("/ui/#key=" + key)
	p.css(".frame").await()
	if route != "" {
		p.visit(route)
	}
}

// load goes to a path of the front end, which must differ from the present one in more than its fragment.
func (p *page) load(path string) { p.t.Helper(); p.do(chromedp.Navigate(p.origin + path)) }

func (p *page) reload() { p.t.Helper(); p.do(chromedp.Reload()) }

// visit changes the fragment, as the address bar would.
func (p *page) visit(route string) { p.t.Helper(); p.run("location.hash = " + quote(route)) }

func (p *page) back() { p.t.Helper(); p.run("history.back()") }

func (p *page) awaitRoute(want string) { p.t.Helper(); p.awaitJS("location.hash", want) }

// refresh has a live page read again, as it does when its tab is shown, and waits for the answers.
func (p *page) refresh() {
	p.t.Helper()
	time.Sleep(150 * time.Millisecond) // a front end gives the same list of rooms for a moment
	before := p.asked("/v1/")
	p.run(`document.dispatchEvent(new Event("visibilitychange"))`)
	p.until("a refresh", func() bool { return p.asked("/v1/") > before })
	p.settle()
}

// settle waits until every request has an answer, and the page is drawn.
func (p *page) settle() {
	p.t.Helper()
	p.until("the answers", p.isIdle)
	p.run(`new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))`)
}

// until waits for a condition, and shows the page's text if it waits in vain.
func (p *page) until(what string, happened func() bool) {
	p.t.Helper()
	p.untilNil(func() error {
		if happened() {
			return nil
		}
		return fmt.Errorf("no sign of %s", what)
	})
}

func (p *page) untilNil(check func() error) {
	p.t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			p.shot("failed-" + strings.ReplaceAll(p.t.Name(), "/", "-"))
			p.t.Fatalf("waited in vain: %v\nthe page says: %.1500s", err, squeeze(eval[string](p, "location.hash + ' ' + document.body.innerText")))
		}
		time.Sleep(40 * time.Millisecond)
	}
}

// awaitJS waits until an expression has a value, which is compared as JSON.
func (p *page) awaitJS(expression string, want any) {
	p.t.Helper()
	p.untilNil(func() error {
		if got := quote(eval[any](p, expression)); got != quote(want) {
			return fmt.Errorf("%s is %s, want %s", expression, got, quote(want))
		}
		return nil
	})
}

// eval returns the value of an expression, or of the promise that it gives.
func eval[T any](p *page, expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, 2*patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%.200s: %v", expression, err)
	}
	return value
}

// run is eval for statements whose value does not matter.
func (p *page) run(script string) { p.t.Helper(); eval[chromedp.Void](p, script) }

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	must.Do(p.t, chromedp.Do(ctx, steps...))
}

type args = map[string]any

// ask sends a command of the DevTools protocol.
func ask[Reply any](p *page, method string, params args) (Reply, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	return chromedp.Call(ctx, cdp.Command[args, Reply]{Method: method}, params)
}

func (p *page) send(method string, params args) {
	p.t.Helper()
	_, err := ask[struct{}](p, method, params)
	must.Do(p.t, err)
}

// quote writes a value as JavaScript.
func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// squeeze makes each run of white space one space.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
