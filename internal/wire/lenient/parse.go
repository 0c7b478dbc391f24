// Package lenient reads JSON as game engines write it: with a byte-order mark,
// keys and enums in any case, numbers in strings, null or "" for a field left out,
// maps as lists of pairs, and {} and [] for each other when empty.
//
// [Doc.Parse] checks the syntax in one pass and notes where each value lies, so
// that a caller can take a value's raw bytes without decoding it.
package lenient

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Doc is a parsed document. Its zero value is ready, and it can be used again.
type Doc struct {
	src    []byte
	tokens []token
	fault  string
	toUTF8 transform.Transformer
	// decoder reads the values that are not plain, each from rest.
	decoder jsontext.Decoder
	rest    bytes.Buffer
}

// Parse reads a body and returns its top value, which holds until the next Parse.
func (d *Doc) Parse(body []byte) (Value, error) {
	if len(body) > limits.Body {
		return Value{}, api.ErrTooLarge.Errorf("the body is over the limit of %d bytes", limits.Body)
	}
	if err := d.read(body); err != nil {
		return Value{}, err
	}
	if len(d.src) > largeBody {
		d.reserve()
	}
	at := d.value(d.space(0), 0)
	if at >= 0 {
		if at = d.space(at); at == len(d.src) {
			return Value{d, 0}, nil
		}
		at = d.fail(at, "there is more after the end of the JSON")
	}
	at = -at - 1
	line := bytes.Count(d.src[:at], []byte("\n")) + 1
	column := at - bytes.LastIndexByte(d.src[:at], '\n')
	return Value{}, api.ErrInvalidRequest.Errorf("body: at line %d, column %d, %s%s", line, column, d.fault, syntaxHint(d.src, at))
}

// largeBody is a size past which growing the tokens step by step costs many times their memory.
const largeBody = 256 << 10

// reserve makes room for every token at once. Each but the first follows one of four marks.
func (d *Doc) reserve() {
	most := 1
	for _, mark := range []byte(",:[{") {
		most += bytes.Count(d.src, []byte{mark})
	}
	d.tokens = slices.Grow(d.tokens, min(most, len(d.src)/2+limits.Nesting))
}

// maxRetained is the most text that a Doc holds on to, and about what the most tokens take.
const maxRetained = 1 << 20

// Release lets go of the memory that a very large body needed.
func (d *Doc) Release() {
	if cap(d.src) > maxRetained {
		*d = Doc{}
	}
	if cap(d.tokens) > 1<<16 {
		d.tokens = nil
	}
}

// padding is how many NULs follow the text, so that a word can be loaded from any place in it.
const padding = 8

// read copies a body into the document as UTF-8, and as its byte-order mark says if it has one.
func (d *Doc) read(body []byte) (err error) {
	if d.toUTF8 == nil {
		d.toUTF8 = unicode.BOMOverride(transform.Nop)
	}
	d.src, _, err = transform.Append(d.toUTF8, slices.Grow(d.src[:0], len(body)+padding), body)
	// Engines that keep C strings send the final NUL too.
	d.src, d.tokens = bytes.TrimRight(d.src, "\x00"), d.tokens[:0]
	d.src = append(d.src, make([]byte, padding)...)[:len(d.src)]
	return limits.Field("body", err)
}
