package store

import (
	"context"
	"iter"
	"maps"

	"github.com/goccy/go-json"
)

// Global is the fleet of a script that belongs to none.
var Global Fleet

// Script is an operation that takes a [Request], and whose reply has the fields of R (lua/lib/operation.lua).
type Script[R any] struct{ list *ListScript }

// Done is a reply with no fields.
type Done struct{}

// NewScript returns the operation in lua/AREA/NAME.lua, given as "AREA/NAME".
func NewScript[R any](name string, traits ...Trait) Script[R] {
	var all Trait
	for _, trait := range traits {
		all |= trait
	}
	return Script[R]{NewListScript(name, all)}
}

// Request has a script's arguments by name. One that is null in JSON is left out.
type Request map[string]any

const askedField = ""

// For names what the caller asked for, where the request also has something random. By that, a
// second use of an Idempotency-Key is told from a retry.
func (r Request) For(asked any) Request {
	r[askedField] = asked
	return r
}

// UnlessZero leaves a number that is 0 out of a request.
func UnlessZero(n int) any {
	if n == 0 {
		return nil
	}
	return n
}

// Run runs the script on a fleet, whose names it checks, or on [Global]. A refusal is an [*api.Error].
func (script Script[R]) Run(ctx context.Context, s *Store, fleet Fleet, request Request) (reply R, err error) {
	for {
		list, err := script.Send(ctx, s, fleet, request)
		if err != nil {
			return reply, err
		} else if list.Word() != "again" {
			return script.Decode(list)
		}
	}
}

// Do is [Script.Run] for a caller who needs no reply.
func (script Script[R]) Do(ctx context.Context, s *Store, fleet Fleet, request Request) error {
	_, err := script.Run(ctx, s, fleet, request)
	return err
}

// Send makes one call, and returns its reply unread.
func (script Script[R]) Send(ctx context.Context, s *Store, fleet Fleet, request Request) (List, error) {
	if !script.list.linked().Global {
		if err := fleet.Check(); err != nil {
			return nil, err
		}
	}
	fields := make(map[string]json.RawMessage, len(request))
	for name, value := range request {
		if text := JSON(value); name != askedField && text != "null" {
			fields[name] = json.RawMessage(text)
		}
	}
	asked, isNamed := request[askedField]
	if !isNamed {
		asked = fields
	}
	return script.list.Run(ctx, s, fleet, JSON(fields), s.Caller.Actor, s.Operation(script.list, asked), s.Caller.KeyID)
}

// Page is embedded in the reply of a script that takes a cursor. Both are "" at the ends.
type Page struct{ Cursor string }

func (p Page) next() string { return p.Cursor }

// Pages runs a script from the request's cursor, if it has one, to the end. An error is the last thing that it yields.
func Pages[R interface{ next() string }](ctx context.Context, script Script[R], s *Store, fleet Fleet, request Request) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		paged := Request{"cursor": ""}
		for maps.Copy(paged, request); ; {
			page, err := script.Run(ctx, s, fleet, paged)
			if paged["cursor"] = page.next(); !yield(page, err) || err != nil || page.next() == "" {
				return
			}
		}
	}
}

// JSON returns a value as text for a script. Lua reads a null within it as a value, so leave fields out instead.
func JSON(value any) string {
	text, err := json.MarshalWithOption(value, json.DisableHTMLEscape())
	if err != nil {
		panic(err) // arguments are plain data
	}
	return string(text)
}
