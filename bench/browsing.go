//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/chromium"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	firstPageName = "Dashboard: first page, from a cold view"
	searchName    = "Dashboard: search, from the last key"
)

// rowsShown resolves to the page's time once it has painted 100 rooms whose names start with a text.
const rowsShown = `new Promise((resolve, reject) => {
	const seen = () => JSON.stringify([location.hash, document.querySelector("input[type=search]")?.value, document.body.innerText.slice(0, 600)]);
	setTimeout(() => reject(new Error("not shown in 30 s; the page has " + seen())), 30000);
	const look = () => {
		const names = [...document.querySelectorAll("table.rooms tbody .name")];
		if (names.length !== 100 || !names.every((name) => name.textContent.startsWith(%q))) return;
		observer.disconnect();
		requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
	};
	const observer = new MutationObserver(look);
	observer.observe(document, { subtree: true, childList: true, characterData: true });
	look();
})`

// searchTimer is set before typing, so that both times are taken inside the page.
const searchTimer = `{
	let lastKey;
	addEventListener("keydown", (event) => (lastKey = event.timeStamp));
	window.searched = ` + rowsShown + `.then((shown) => shown - lastKey);
	document.querySelector("input[type=search]").focus();
}`

// nextRefresh resolves to the requests that the page makes in one whole period, which is begun between two refreshes.
const nextRefresh = `(async (period) => {
	const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
	await sleep((1.5 * period - (Date.now() %% period)) %% period);
	const [asked, fetch] = [[], window.fetch];
	window.fetch = (url, options) => (asked.push(url.pathname + url.search), fetch(url, options));
	await sleep(period);
	return asked;
})(%d)`

func measureBrowsing(r *rig) []row {
	if _, err := chromium.Program(); err != nil {
		return slices.Concat(skipped(firstPageName, err), skipped(searchName, err))
	}
	browser := must.Get(chromium.Start(r.ctx))
	defer browser.Close()
	load := beating{size: 20}.prepare(r)
	stopBeating := r.beatSteadily(load.fleet, load.key)
	defer stopBeating()
	viewer := r.newKey(api.RoleViewer)
	var firstPages, searches []float64
	for run := range r.runs {
		firstPage, search := r.browse(browser, viewer, run)
		fmt.Fprintf(os.Stderr, "  first page %.0f ms, search %.0f ms\n", firstPage, search)
		firstPages, searches = append(firstPages, firstPage), append(searches, search)
	}
	return []row{delayRow(firstPageName, "", firstPages, nil, 2000), delayRow(searchName, "", searches, nil, 300)}
}

// browse opens the dashboard of a new front end in a new tab, searches, and returns both times in ms.
func (r *rig) browse(browser *chromium.Browser, key string, run int) (firstPage, search float64) {
	front := r.start(r.usher, "serve", "--data-dir", filepath.Join(r.dir, "cold"))
	defer r.stopLast()
	tab, closeTab := browser.NewTab()
	defer closeTab()
	tab, cancel := context.WithTimeout(tab, 2*time.Minute)
	defer cancel()
	check(chromedp.Do(tab, chromedp.Navigate("http://"+front+"/ui/#key="+key)))
	firstPage = await[float64](tab, "the first page", fmt.Sprintf(rowsShown, "match-"))

	// 100 rooms match, and no shorter text puts them on the first page.
	text := fmt.Sprintf("match-%04d", (10*run+1)%(r.rooms/100))
	// The searches fall at different points of the refresh period.
	time.Sleep(time.Duration(1+run%3) * 500 * time.Millisecond)
	await[any](tab, "the search's timer", fmt.Sprintf(searchTimer, text)+"; true")
	check(chromedp.Do(tab, chromedp.KeyEvent(text)))
	search = await[float64](tab, "the rooms that match "+text, "window.searched")
	if run == 0 {
		checkRefresh(tab)
	}
	return firstPage, search
}

// checkRefresh fails when the simulated dashboards no longer ask what the page does.
func checkRefresh(tab context.Context) {
	await[float64](tab, "the search to clear", `location.hash = "#/rooms"; `+fmt.Sprintf(rowsShown, "match-0000"))
	asked := await[[]string](tab, "a refresh", fmt.Sprintf(nextRefresh, refreshEvery.Milliseconds()))
	if slices.Sort(asked); !slices.Equal(asked, refreshRequests) {
		failf("a refresh asks for %q; put that in refreshRequests, which has %q", asked, refreshRequests)
	}
}

func await[T any](tab context.Context, what, expression string) T {
	value, err := chromedp.Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		failf("waiting for %s: %w", what, err)
	}
	return value
}
