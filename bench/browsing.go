//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/chromium"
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

func measureBrowsing(r *rig) ([]row, error) {
	if _, err := chromium.Program(); err != nil {
		return slices.Concat(skipped(firstPageName, err), skipped(searchName, err)), nil
	}
	browser, err := chromium.Start(r.ctx)
	if err != nil {
		return nil, err
	}
	defer browser.Close()
	load, err := beating{size: 20}.prepare(r)
	if err != nil {
		return nil, err
	}
	stopBeating := r.beatSteadily(load.fleet, load.key)
	viewer, err := r.newKey(api.RoleViewer)
	var firstPages, searches []float64
	for run := 0; run < r.runs && err == nil; run++ {
		var firstPage, search float64
		if firstPage, search, err = r.browse(browser, viewer, run); err == nil {
			fmt.Fprintf(os.Stderr, "  first page %.0f ms, search %.0f ms\n", firstPage, search)
			firstPages, searches = append(firstPages, firstPage), append(searches, search)
		}
	}
	if err := cmp.Or(stopBeating(), err); err != nil {
		return nil, err
	}
	return []row{delayRow(firstPageName, "", firstPages, nil, 2000), delayRow(searchName, "", searches, nil, 300)}, nil
}

// browse opens the dashboard of a new front end in a new tab, searches, and returns both times in ms.
func (r *rig) browse(browser *chromium.Browser, key string, run int) (firstPage, search float64, err error) {
	front, err := r.start(r.usher, "serve", "--data-dir", filepath.Join(r.dir, "cold"))
	if err != nil {
		return 0, 0, err
	}
	defer r.stopLast()
	tab, closeTab := browser.NewTab()
	defer closeTab()
	tab, cancel := context.WithTimeout(tab, 2*time.Minute)
	defer cancel()

	if err := chromedp.Do(tab, chromedp.Navigate("http://"+front+"/ui/#key="+key)); err != nil {
		return 0, 0, err
	}
	if firstPage, err = await[float64](tab, fmt.Sprintf(rowsShown, "match-")); err != nil {
		return 0, 0, fmt.Errorf("waiting for the first page: %w", err)
	}
	// 100 rooms match, and no shorter text puts them on the first page.
	text := fmt.Sprintf("match-%04d", (10*run+1)%(r.rooms/100))
	// The searches fall at different points of the refresh period.
	time.Sleep(time.Duration(1+run%3) * 500 * time.Millisecond)
	_, err = await[any](tab, fmt.Sprintf(searchTimer, text)+"; true")
	if err := cmp.Or(err, chromedp.Do(tab, chromedp.KeyEvent(text))); err != nil {
		return 0, 0, err
	}
	if search, err = await[float64](tab, "window.searched"); err != nil {
		return 0, 0, fmt.Errorf("waiting for the rooms that match %s: %w", text, err)
	}
	if run == 0 {
		err = checkRefresh(tab)
	}
	return firstPage, search, err
}

// checkRefresh fails when the simulated dashboards no longer ask what the page does.
func checkRefresh(tab context.Context) error {
	if _, err := await[float64](tab, `location.hash = "#/rooms"; `+fmt.Sprintf(rowsShown, "match-0000")); err != nil {
		return fmt.Errorf("clearing the search: %w", err)
	}
	asked, err := await[[]string](tab, fmt.Sprintf(nextRefresh, refreshEvery.Milliseconds()))
	if slices.Sort(asked); err == nil && !slices.Equal(asked, refreshRequests) {
		return fmt.Errorf("a refresh asks for %q; put that in refreshRequests, which has %q", asked, refreshRequests)
	}
	return err
}

func await[T any](tab context.Context, expression string) (T, error) {
	return chromedp.Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}
