package dashboard

import (
	"fmt"
	"sync"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// aim gives an element's middle, or says why a pointer cannot click there yet.
const aim = `(async () => {
	el.scrollIntoView({ block: "nearest", inline: "nearest" });
	const middle = () => { const box = el.getClientRects()[0] ?? {}; return [box.x + box.width / 2, box.y + box.height / 2] };
	const before = String(middle());
	await new Promise(requestAnimationFrame);
	const [x, y] = middle();
	if (!el.isConnected || !(x >= 0) || String([x, y]) !== before) return { problem: "moving" };
	if (el.disabled) return { problem: "disabled" };
	if (el.contains(document.elementFromPoint(x, y))) return { x, y };
	el.scrollIntoView({ block: "center" });
	return { problem: "covered" };
})()`

// click uses the mouse, once there is one match that it can reach.
func (e element) click() {
	e.page.t.Helper()
	type spot struct {
		X, Y    float64
		Problem string
	}
	at := awaitOne(e, aim, func(at spot) error {
		if at.Problem != "" {
			return fmt.Errorf("%s is %s", e.what, at.Problem)
		}
		return nil
	})
	e.page.do(chromedp.MouseClickXY(at.X, at.Y))
}

// fill replaces what is in a field.
func (e element) fill(text string) {
	e.page.t.Helper()
	e.awaitIs("(el.focus(), el.select(), el === document.activeElement)", true)
	if text == "" {
		e.page.press(kb.Backspace)
		return
	}
	e.page.send("Input.insertText", args{"text": text})
}

// choose picks the option with a label in a <select>, whose role is combobox.
func (e element) choose(label string) {
	e.page.t.Helper()
	e.awaitIs(`[...el.options].some((option) => option.label === `+quote(label)+` && (option.selected = true) &&
		["input", "change"].every((type) => el.dispatchEvent(new Event(type, { bubbles: true }))))`, true)
}

// press types characters, and keys such as kb.Enter, wherever the focus is.
func (p *page) press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		if string(key) != kb.Enter {
			p.do(chromedp.KeyEvent(string(key)))
			continue
		}
		// chromedp sends the character apart from the key, and it would press a button in a dialog that the key opened.
		for _, event := range []args{{"type": "keyDown", "text": kb.Enter}, {"type": "keyUp"}} {
			event["key"], event["code"], event["windowsVirtualKeyCode"] = "Enter", "Enter", 13
			p.send("Input.dispatchKeyEvent", event)
		}
	}
}

// tabTo presses Tab until an element has the focus.
func (p *page) tabTo(e element) {
	p.t.Helper()
	for range 80 {
		if get[bool](e, "el === document.activeElement") {
			return
		}
		p.press(kb.Tab)
	}
	p.t.Fatalf("Tab does not reach %s", e.what)
}

// clipboard guards the browser's, which all tabs share.
var clipboard sync.Mutex

// copied clicks a copy button, and returns what a paste then gives.
func (e element) copied() string {
	p := e.page
	p.t.Helper()
	clipboard.Lock()
	defer clipboard.Unlock()
	// The word lasts for a moment, which a busy machine could miss by polling.
	e.awaitIs(`(window.saidCopied = false, new MutationObserver((_, observer) => {
		if (el.parentElement.textContent.includes("Copied")) { window.saidCopied = true; observer.disconnect() }
	}).observe(el.parentElement, { subtree: true, childList: true, characterData: true }), el.parentElement.textContent.includes("Copied"))`, false)
	e.click()
	p.awaitJS("window.saidCopied", true)
	p.run(`window.pasted = new Promise((done) => addEventListener("paste", (event) => done(event.clipboardData.getData("text/plain")), { once: true })), 0`)
	p.send("Input.dispatchKeyEvent", args{"type": "keyDown", "commands": []string{"paste"}})
	return eval[string](p, "window.pasted")
}
