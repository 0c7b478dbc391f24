package dashboard

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

// element is a way to find things on a page, which is taken anew at each use. Every use waits.
type element struct {
	page   *page
	what   string
	parent *element
	// below finds the matches within an object of the parent.
	below func(object) ([]object, error)
}

type object = runtime.RemoteObjectID

func (e element) narrow(what string, below func(object) ([]object, error)) element {
	return element{e.page, what + " in " + e.what, &e, below}
}

// role finds what a screen reader would, so nothing that is hidden or behind a dialog. The name is whole,
// unless it ends in "*"; "*" alone is any.
func (e element) role(role, name string) element {
	prefix, isPrefix := strings.CutSuffix(name, "*")
	return e.narrow(fmt.Sprintf("%s %q", role, name), func(root object) (found []object, err error) {
		tree, err := ask[accessibility.QueryAXTreeResult](e.page, "Accessibility.queryAXTree", args{"objectId": root, "role": role})
		for _, node := range tree.Nodes {
			var has string
			if node.Name != nil {
				json.Unmarshal(node.Name.Value, &has)
			}
			if has = squeeze(has); !node.Ignored && (has == name || isPrefix && strings.HasPrefix(has, prefix)) {
				resolved, err := ask[dom.ResolveNodeResult](e.page, "DOM.resolveNode", args{"backendNodeId": node.BackendDOMNodeID})
				if err != nil {
					return nil, err
				}
				found = append(found, resolved.Object.ObjectID)
			}
		}
		return found, err
	})
}

func (e element) button(name string) element { return e.role("button", name) }
func (e element) link(name string) element   { return e.role("link", name) }
func (e element) dialog(name string) element { return e.role("dialog", name) }

// css finds what is drawn and matches a selector.
func (e element) css(selector string) element {
	return e.where(selector, selector, "true")
}

// text finds the innermost elements that have a text.
func (e element) text(part string) element {
	has := "(el) => el.textContent.includes(" + quote(part) + ")"
	return e.where(fmt.Sprintf("text %q", part), "*", fmt.Sprintf("(%s)(el) && ![...el.children].some(%[1]s)", has))
}

// row finds the rows of a table's body in which some element has just this text.
func (e element) row(text string) element {
	return e.where(fmt.Sprintf("row %q", text), "tbody tr", `[...el.querySelectorAll("*")].some((it) => it.textContent.trim() === `+quote(text)+")")
}

// fact finds the value that a <dl> gives for a name.
func (e element) fact(name string) element {
	return e.where(fmt.Sprintf("fact %q", name), "dd", "el.previousElementSibling?.textContent === "+quote(name))
}

func (e element) where(what, selector, condition string) element {
	search := fmt.Sprintf(`[...el.querySelectorAll(%s)].filter((el) => (%s) && el.checkVisibility())`, quote(selector), condition)
	return e.narrow(what, func(root object) (found []object, err error) {
		list, err := e.page.callOn(root, search, false)
		if err != nil {
			return nil, err
		}
		items, err := ask[runtime.GetPropertiesResult](e.page, "Runtime.getProperties", args{"objectId": list.ObjectID, "ownProperties": true})
		for _, item := range items.Result {
			if item.Enumerable {
				found = append(found, item.Value.ObjectID)
			}
		}
		return found, err
	})
}

func (e element) find() (found []object, err error) {
	if e.parent == nil {
		root, err := ask[runtime.EvaluateResult](e.page, "Runtime.evaluate", args{"expression": "document.documentElement"})
		if err != nil {
			return nil, err
		}
		return []object{root.Result.ObjectID}, nil
	}
	roots, err := e.parent.find()
	for _, root := range roots {
		more, err := e.below(root)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, err
}

// callOn evaluates an expression in which el is the object.
func (p *page) callOn(on object, expression string, byValue bool) (*runtime.RemoteObject, error) {
	reply, err := ask[runtime.CallFunctionOnResult](p, "Runtime.callFunctionOn", args{
		"objectId": on, "returnByValue": byValue, "awaitPromise": true,
		"functionDeclaration": "function () { const el = this; return " + expression + " }",
	})
	if err == nil && reply.ExceptionDetails != nil {
		err = fmt.Errorf("%s", quote(reply.ExceptionDetails.Exception))
	}
	return reply.Result, err
}

// each evaluates an expression for every match, as el.
func each[T any](e element, expression string) ([]T, error) {
	found, err := e.find()
	values := make([]T, len(found))
	for i, one := range found {
		result, err := e.page.callOn(one, expression, true)
		if err == nil && result.Value != nil {
			err = json.Unmarshal(result.Value, &values[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.what, err)
		}
	}
	return values, err
}

// awaitOne waits for exactly one match, whose value for an expression passes a check.
func awaitOne[T any](e element, expression string, check func(T) error) (value T) {
	e.page.t.Helper()
	e.page.untilNil(func() error {
		values, err := each[T](e, expression)
		if err != nil {
			return err
		}
		if len(values) != 1 {
			return fmt.Errorf("%d of %s, want one", len(values), e.what)
		}
		if value = values[0]; check != nil {
			return check(value)
		}
		return nil
	})
	return value
}

// get returns an expression's value for the one match, as el.
func get[T any](e element, expression string) T {
	e.page.t.Helper()
	return awaitOne[T](e, expression, nil)
}

// await waits for one match or more.
func (e element) await() {
	e.page.t.Helper()
	e.page.until(e.what, func() bool { found, _ := e.find(); return len(found) > 0 })
}

func (e element) awaitGone() { e.page.t.Helper(); e.awaitCount(0) }

func (e element) awaitCount(n int) {
	e.page.t.Helper()
	e.page.until(fmt.Sprint(n, " of ", e.what), func() bool { found, err := e.find(); return err == nil && len(found) == n })
}

// awaitText waits for one match whose text has all these parts. White space counts as one space.
func (e element) awaitText(parts ...string) {
	e.page.t.Helper()
	awaitOne(e, "el.innerText", func(text string) error {
		for _, part := range parts {
			if !strings.Contains(squeeze(text), squeeze(part)) {
				return fmt.Errorf("%s says %.500q, want %q in it", e.what, squeeze(text), part)
			}
		}
		return nil
	})
}

// awaitTexts waits for the matches to have just these texts, in this order.
func (e element) awaitTexts(want ...string) {
	e.page.t.Helper()
	e.page.untilNil(func() error {
		got, err := each[string](e, `el.innerText.replace(/\s+/g, " ").trim()`)
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("%s says %q, want %q", e.what, got, want)
		}
		return err
	})
}

// awaitIs waits for one match, for which an expression such as "el.value" has a value.
func (e element) awaitIs(expression string, want any) {
	e.page.t.Helper()
	awaitOne(e, expression, func(got any) error {
		if quote(got) != quote(want) {
			return fmt.Errorf("of %s, %s is %s, want %s", e.what, expression, quote(got), quote(want))
		}
		return nil
	})
}

func (e element) awaitFocus() { e.page.t.Helper(); e.awaitIs("el === document.activeElement", true) }
