package lenient

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Every beat is scanned, changed or not, so brackets and plain values are read here and only the others by
// jsontext. Its token loop alone takes twice the instructions of this scan: see BenchmarkScan.

type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindString // holds only ASCII, with no escape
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

func (d *Doc) add(k kind, start, end int) int {
	d.tokens = append(d.tokens, token{int32(start), int32(end), int32(len(d.tokens) + 1), k})
	return end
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

// value adds the tokens of the value that starts at a place, and returns its end.
func (d *Doc) value(at, depth int) int {
	switch c, rest := d.peek(at), d.src[at:]; {
	case c == '"':
		return d.text(at)
	case c == '{':
		return d.container(at, depth, kindObject, '}')
	case c == '[':
		return d.container(at, depth, kindArray, ']')
	case c >= '0' && c <= '9' || c == '-':
		return d.number(at)
	case bytes.HasPrefix(rest, []byte("true")):
		return d.add(kindBool, at, at+len("true"))
	case bytes.HasPrefix(rest, []byte("false")):
		return d.add(kindBool, at, at+len("false"))
	case bytes.HasPrefix(rest, []byte("null")):
		return d.add(kindNull, at, at+len("null"))
	}
	return d.fail(at, "a JSON value is expected")
}

func (d *Doc) container(start, depth int, k kind, closer byte) int {
	if depth == limits.Nesting {
		return d.fail(start, "the nesting passes the limit of 32 levels")
	}
	self := len(d.tokens)
	d.add(k, start, start)
	at := d.space(start + 1)
	for more := d.peek(at) != closer; more; {
		if k == kindObject {
			if d.peek(at) != '"' {
				return d.fail(at, "a key in double quotes is expected")
			}
			if at = d.text(at); at < 0 {
				return at
			}
			if at = d.space(at); d.peek(at) != ':' {
				return d.fail(at, "a colon is expected")
			}
			at = d.space(at + 1)
		}
		if d.peek(at) == '"' {
			at = d.text(at)
		} else {
			at = d.value(at, depth+1)
		}
		if at < 0 {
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

// Each of a word's eight bytes is 1 in ones, and 128 in tops.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// text looks for a string's end eight bytes at a time, and leaves one with an escape to jsontext.
func (d *Doc) text(start int) int {
	var passed uint64
	for src, at := d.src, start+1; at < len(src); at += padding {
		word := binary.LittleEndian.Uint64(src[at : at+padding])
		// The lowest bit of stops is the top one of the first quote, backslash or control character.
		stops := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & tops
		if passed |= word & (stops - 1); stops == 0 {
			continue
		}
		shift, k := bits.TrailingZeros64(stops)&^7, kindString
		if byte(word>>shift) != '"' {
			break
		}
		if passed&tops != 0 {
			k = kindEscaped
		}
		return d.add(k, start, at+shift>>3+1)
	}
	return d.decode(kindEscaped, start)
}

// number takes digits with a fraction or none, and leaves a sign, an exponent or a mistake to jsontext.
func (d *Doc) number(start int) int {
	end := d.digits(start)
	plain := end == start+1 || end > start && d.src[start] != '0'
	if d.peek(end) == '.' {
		end = d.digits(end + 1)
	}
	if !plain || d.src[end-1] == '.' || d.peek(end)|0x20 == 'e' {
		return d.decode(kindNumber, start)
	}
	return d.add(kindNumber, start, end)
}

func (d *Doc) digits(at int) int {
	for d.peek(at)-'0' <= 9 {
		at++
	}
	return at
}

// A string that is not UTF-8 is refused when it is read, so that the error names its field.
var anyBytes = []jsontext.Options{jsontext.AllowInvalidUTF8(true)}

// decode has jsontext find the end of a string or number, or what is wrong with it.
func (d *Doc) decode(k kind, start int) int {
	d.rest = *bytes.NewBuffer(d.src[start:])
	d.decoder.Reset(&d.rest, anyBytes...)
	raw, err := d.decoder.ReadValue()
	if err == nil {
		return d.add(k, start, start+len(raw))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return d.fail(start+int(syntax.ByteOffset), "there is an "+syntax.Err.Error())
	}
	return d.fail(len(d.src), "")
}
