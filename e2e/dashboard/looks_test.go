package dashboard

import (
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func (p *page) resize(width, height int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, height))
}

// scheme takes "light" or "dark".
func (p *page) scheme(name string) {
	p.t.Helper()
	p.send("Emulation.setEmulatedMedia", args{"features": []args{{"name": "prefers-color-scheme", "value": name}}})
}

// stillness waits for the transitions that have an end, in the midst of which colours and places are not the real ones.
const stillness = `Promise.allSettled(document.getAnimations().filter((a) => a.effect.getTiming().iterations !== Infinity).map((a) => a.finished))`

// violations returns what axe-core finds.
func (p *page) violations() []string {
	p.t.Helper()
	if eval[bool](p, `typeof axe === "undefined"`) {
		source, err := os.ReadFile("../../internal/server/dashboard/node_modules/axe-core/axe.min.js")
		if err != nil {
			testenv.Missing(p.t, "axe-core (npm --prefix internal/server/dashboard ci)", err)
		}
		p.run(string(source))
	}
	return eval[[]string](p, stillness+`.then(() => axe.run({ preload: false, resultTypes: ["violations"] })).then(({ violations }) =>
		violations.map(({ id, nodes }) => id + " (" + nodes.length + " times): " + nodes[0].html + "\n" + nodes[0].failureSummary))`)
}

// axe fails the test for each violation, in light and in dark. It saves a screenshot of each as VIEW-SCHEME.
func (p *page) axe(view string) {
	p.t.Helper()
	for _, scheme := range []string{"dark", "light"} {
		p.scheme(scheme)
		for _, violation := range p.violations() {
			p.t.Errorf("%s, %s: %s", view, scheme, violation)
		}
		p.shot(view + "-" + scheme)
	}
}

// wantNoSidewaysScroll fails if the page, or anything in it but a block of code or a field, can be scrolled sideways.
func (p *page) wantNoSidewaysScroll() {
	p.t.Helper()
	wide := eval[[]string](p, stillness+`.then(() => [...document.querySelectorAll(":not(pre, input, textarea)")]
		.filter((el) => el.scrollWidth > el.clientWidth && (el === document.documentElement || /auto|scroll/.test(getComputedStyle(el).overflowX)))
		.map((el) => el.localName + "." + el.className + " is " + el.scrollWidth + " pixels wide in " + el.clientWidth))`)
	if len(wide) > 0 {
		p.t.Errorf("at %s, these scroll sideways: %q", eval[string](p, "location.hash"), wide)
	}
}

// shot saves NAME.png in the folder that USHER_TEST_SHOTS names, if it names one.
func (p *page) shot(name string) {
	p.t.Helper()
	if folder := os.Getenv("USHER_TEST_SHOTS"); folder != "" {
		p.run(stillness)
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		must.Do(p.t, err)
		must.Do(p.t, os.MkdirAll(folder, 0o755))
		must.Do(p.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644))
	}
}
