// Package lenient reads JSON as game engines write it: with a byte-order mark,
// keys and enums in any case, numbers in strings, null or "" for a field left out,
// maps as lists of pairs, and {} and [] for each other when empty.
//
// [Doc.Parse] checks the syntax in one pass and notes where each value lies, so
// that a caller can take a value's raw bytes without decoding it.
package lenient

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindString // holds only printable ASCII, with no escape
	kindEscaped
	kindArray
	kindObject
)

// token is one value or key. The tokens of a list or object follow it.
type token struct {
	start, end int32
	next       int32 // the token after this value and all that it holds
	kind       kind
}

// Doc is a parsed document. Its zero value is ready, and it can be used again.
type Doc struct {
	src    []byte
	tokens []token
	fault  string
	toUTF8 transform.Transformer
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

// keptText is about what the tokens of the largest body that keeps them take.
const keptText = 1 << 20

// Release lets go of the memory that a very large body needed.
func (d *Doc) Release() {
	if cap(d.src) > keptText {
		d.src = nil
	}
	if cap(d.tokens) > 1<<16 {
		d.tokens = nil
	}
}

// read copies a body into the document as UTF-8, and as its byte-order mark says if it has one.
func (d *Doc) read(body []byte) (err error) {
	if d.toUTF8 == nil {
		d.toUTF8 = unicode.BOMOverride(transform.Nop)
	}
	d.src, _, err = transform.Append(d.toUTF8, d.src[:0], body)
	// Engines that keep C strings send the final NUL too.
	d.src, d.tokens = bytes.TrimRight(d.src, "\x00"), d.tokens[:0]
	return limits.Field("body", err)
}

// fail notes a fault and returns its place as a negative number, which each caller passes up.
func (d *Doc) fail(at int, fault string) int {
	if d.fault = fault; at >= len(d.src) {
		d.fault, at = "the JSON ends too soon", len(d.src)
	}
	return -at - 1
}

func (d *Doc) space(at int) int {
	src := d.src
	for at < len(src) && src[at] <= ' ' && (src[at] == ' ' || src[at] == '\n' || src[at] == '\r' || src[at] == '\t') {
		at++
	}
	return at
}

func (d *Doc) peek(at int) byte {
	if at < len(d.src) {
		return d.src[at]
	}
	return 0
}

func (d *Doc) add(k kind, start, end int) int {
	d.tokens = append(d.tokens, token{int32(start), int32(end), int32(len(d.tokens) + 1), k})
	return end
}

func (d *Doc) value(at, depth int) int {
	switch c := d.peek(at); c {
	case '"':
		return d.text(at)
	case '{':
		return d.container(at, depth, kindObject, '}')
	case '[':
		return d.container(at, depth, kindArray, ']')
	case 't':
		return d.word(at, "true", kindBool)
	case 'f':
		return d.word(at, "false", kindBool)
	case 'n':
		return d.word(at, "null", kindNull)
	}
	if size := numberSize(d.src[at:]); size > 0 {
		return d.add(kindNumber, at, at+size)
	}
	return d.fail(at, "a JSON value is expected")
}

func (d *Doc) word(at int, word string, k kind) int {
	if end := at + len(word); end <= len(d.src) && string(d.src[at:end]) == word {
		return d.add(k, at, end)
	}
	return d.fail(at, "a JSON value is expected")
}

func (d *Doc) container(start, depth int, k kind, closer byte) int {
	if depth == limits.Nesting {
		return d.fail(start, "the nesting passes the limit of 32 levels")
	}
	self := len(d.tokens)
	d.add(k, start, start)
	src, at := d.src, d.space(start+1)
	for more := d.peek(at) != closer; more; {
		if k == kindObject {
			if end := shortText(src, at); end > 0 && src[end] == ':' {
				d.add(kindString, at, end)
				at = d.space(end + 1)
			} else if at = d.key(at); at < 0 {
				return at
			}
		}
		if end := shortText(src, at); end > 0 {
			at = d.add(kindString, at, end)
		} else if at = d.value(at, depth+1); at < 0 {
			return at
		}
		switch at = d.space(at); d.peek(at) {
		case ',':
			at = d.space(at + 1)
		case closer:
			more = false
		default:
			return d.fail(at, "a comma or "+string(closer)+" is expected")
		}
	}
	d.tokens[self].end, d.tokens[self].next = int32(at+1), int32(len(d.tokens))
	return at + 1
}

// shortText returns the end of a plain string of under 16 bytes that something follows, and else 0. Most
// keys and values are such, and it finds their end with no branch on their length.
func shortText(src []byte, at int) int {
	if at+18 > len(src) || src[at] != '"' {
		return 0
	}
	rest := src[at+1 : at+18]
	low := bits.TrailingZeros64(notPlain(binary.LittleEndian.Uint64(rest)))
	high := bits.TrailingZeros64(notPlain(binary.LittleEndian.Uint64(rest[8:])))
	if size := (low + low>>6*high) >> 3; size < 16 && rest[size] == '"' {
		return at + size + 2
	}
	return 0
}

// key reads a key and its colon, and returns where the value starts.
func (d *Doc) key(at int) int {
	if d.peek(at) != '"' {
		return d.fail(at, "a key in double quotes is expected")
	}
	if at = d.text(at); at < 0 {
		return at
	}
	if at = d.space(at); d.peek(at) != ':' {
		return d.fail(at, "a colon is expected")
	}
	return d.space(at + 1)
}

var plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// notPlain sets the top bit of the first of eight bytes that is not plain, and perhaps of some after it.
func notPlain(word uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	quote, backslash := word^ones*'"', word^ones*'\\'
	return ((quote - ones) | (backslash - ones) | (word - ones*' ') | (word + ones) | word) & tops
}

func (d *Doc) text(start int) int {
	src, k := d.src, kindString
	at := start + 1
	for ; at+8 <= len(src); at += 8 {
		if marks := notPlain(binary.LittleEndian.Uint64(src[at:])); marks != 0 {
			if at += bits.TrailingZeros64(marks) / 8; src[at] == '"' {
				return d.add(k, start, at+1)
			}
			break
		}
	}
	for ; at < len(src); at++ {
		c := src[at]
		if plain[c] {
			continue
		}
		switch {
		case c == '"':
			return d.add(k, start, at+1)
		case c < ' ':
			return d.fail(at, "a control character in a string must be escaped")
		case c == '\\':
			size := escapeSize(src[at:])
			if size == 0 {
				return d.fail(at, "a backslash starts no JSON escape")
			}
			at += size - 1
		}
		k = kindEscaped
	}
	return d.fail(len(src), "")
}

func escapeSize(src []byte) int {
	if len(src) >= 2 && bytes.IndexByte([]byte(`"\/bfnrt`), src[1]) >= 0 {
		return 2
	}
	if _, ok := hexEscape(src); ok {
		return 6
	}
	return 0
}

// hexEscape reads \uXXXX.
func hexEscape(src []byte) (r rune, ok bool) {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return 0, false
	}
	for _, c := range src[2:6] {
		switch {
		case c >= '0' && c <= '9':
			r = r<<4 | rune(c-'0')
		case c|0x20 >= 'a' && c|0x20 <= 'f':
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// numberSize returns the length of the JSON number that src starts with, or 0.
func numberSize(src []byte) int {
	at := 0
	skip := func(a, b byte) bool {
		found := at < len(src) && (src[at] == a || src[at] == b)
		if found {
			at++
		}
		return found
	}
	digits := func() bool {
		from := at
		for at < len(src) && src[at] >= '0' && src[at] <= '9' {
			at++
		}
		return at > from
	}
	skip('-', '-')
	if !skip('0', '0') && !digits() || skip('.', '.') && !digits() {
		return 0
	}
	if skip('e', 'E') {
		if skip('+', '-'); !digits() {
			return 0
		}
	}
	return at
}
