package roomview

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// sortKey is an item's place in an order. Ties go by ID, ascending.
type sortKey struct {
	Number float64 `json:"n,omitempty"`
	Text   string  `json:"t,omitempty"`
	ID     string  `json:"i"`
}

// cursor is the last place on a page. It holds no position, so it works on any
// front end and after rooms have come and gone.
type cursor struct {
	Order      string  `json:"o"`
	Descending bool    `json:"d,omitempty"`
	Last       sortKey `json:"k"`
}

// picker keeps the first items after a cursor without sorting them all.
type picker[T any] struct {
	at      cursor
	resumed bool
	limit   int
	kept    []placed[T]
	// full is set once kept starts with limit+1 items in order, which bound the rest.
	full bool
}

type placed[T any] struct {
	key  sortKey
	item T
}

func newPicker[T any](order string, descending bool, from string, limit int) (*picker[T], error) {
	p := &picker[T]{at: cursor{Order: order, Descending: descending}, limit: limit, resumed: from != ""}
	if p.resumed {
		var given cursor
		raw, err := base64.RawURLEncoding.DecodeString(from)
		if err != nil || json.Unmarshal(raw, &given) != nil || given.Order != order || given.Descending != descending {
			return nil, limits.Field("cursor", errors.New("is not a next_cursor of this list in this order"))
		}
		p.at = given
	}
	return p, nil
}

func (p *picker[T]) compare(a, b sortKey) int {
	order := cmp.Compare(a.Number, b.Number)
	if order == 0 {
		order = strings.Compare(a.Text, b.Text)
	}
	if order == 0 {
		return strings.Compare(a.ID, b.ID)
	}
	if p.at.Descending {
		return -order
	}
	return order
}

func (p *picker[T]) offer(key sortKey, item T) {
	if p.resumed && p.compare(key, p.at.Last) <= 0 || p.full && p.compare(key, p.kept[p.limit].key) > 0 {
		return
	}
	if p.kept = append(p.kept, placed[T]{key, item}); len(p.kept) > 2*p.limit+64 {
		p.trim()
	}
}

func (p *picker[T]) trim() {
	slices.SortFunc(p.kept, func(a, b placed[T]) int { return p.compare(a.key, b.key) })
	if p.full = len(p.kept) > p.limit; p.full {
		p.kept = p.kept[:p.limit+1]
	}
}

// page returns the items in order, and the cursor of the next page if there is one.
func (p *picker[T]) page() (items []T, next *string) {
	p.trim()
	for _, kept := range p.kept[:min(len(p.kept), p.limit)] {
		items = append(items, kept.item)
	}
	if p.full {
		p.at.Last = p.kept[p.limit-1].key
		raw, _ := json.Marshal(p.at) // plain data
		next = new(base64.RawURLEncoding.EncodeToString(raw))
	}
	return items, next
}
