package lenient

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/usher-rooms/usher/internal/limits"
)

// Value is a value in a [Doc]. The zero Value is one that was left out. An
// error from its methods says what is wrong; the caller adds the field.
type Value struct {
	doc *Doc
	at  int32
}

func (v Value) kind() kind {
	if v.doc == nil {
		return kindNull
	}
	return v.doc.tokens[v.at].kind
}

// Raw returns the value as it was written.
func (v Value) Raw() []byte {
	t := v.doc.tokens[v.at]
	return v.doc.src[t.start:t.end]
}

// LeftOut reports whether the value is absent, null or "".
func (v Value) LeftOut() bool {
	return v.kind() == kindNull || v.kind() == kindString && len(v.Raw()) == 2
}

// Null reports whether the value is absent or null.
func (v Value) Null() bool { return v.kind() == kindNull }

func (v Value) empty() bool {
	return v.LeftOut() || v.kind() >= kindArray && v.doc.tokens[v.at].next == v.at+1
}

// String describes the value for a message.
func (v Value) String() string {
	switch v.kind() {
	case kindNull:
		return "null"
	case kindArray:
		return "a list"
	case kindObject:
		return "an object"
	case kindString, kindEscaped:
		return limits.Quote(string(unescape(v.inner())))
	}
	return strings.ReplaceAll(limits.Quote(string(v.Raw())), `"`, "")
}

// WantObject returns an error unless the value can be read with [Value.Fields].
func (v Value) WantObject() error {
	if v.kind() == kindObject || v.empty() {
		return nil
	}
	return fmt.Errorf("%v is not an object", v)
}

// WantList returns an error unless the value can be read with [Value.Items].
func (v Value) WantList() error {
	if v.kind() == kindArray || v.empty() {
		return nil
	}
	return fmt.Errorf("%v is not a list", v)
}

// Fields yields the keys and values of an object, and nothing for any other value.
func (v Value) Fields() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if v.kind() != kindObject {
			return
		}
		tokens := v.doc.tokens
		for at := v.at + 1; at < tokens[v.at].next; at = tokens[at+1].next {
			if !yield(Value{v.doc, at}, Value{v.doc, at + 1}) {
				return
			}
		}
	}
}

// Field returns an object's last value whose key means this name, as [Value.Match] sees it.
func (v Value) Field(name string) (last Value) {
	for key, value := range v.Fields() {
		if (key.kind() == kindEscaped || key.Raw()[1]|0x20 == name[0]) && key.Match([]string{name}) == 0 {
			last = value
		}
	}
	return last
}

// Items yields the items of a list, and nothing for any other value.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.kind() != kindArray {
			return
		}
		tokens := v.doc.tokens
		for i, at := 0, v.at+1; at < tokens[v.at].next; i, at = i+1, tokens[at].next {
			if !yield(i, Value{v.doc, at}) {
				return
			}
		}
	}
}

// Match returns the position among names of the field that this key means, or
// -1. Letter case does not count, so studioState is studio_state.
func (v Value) Match(names []string) int {
	key := v.inner()
	for i, name := range names {
		if string(key) == name {
			return i
		}
	}
	key = unescape(key)
	for i, name := range names {
		if sameName(key, name) {
			return i
		}
	}
	return -1
}

func sameName(key []byte, name string) bool {
	at := 0
	for i := range len(name) {
		switch {
		case at < len(key) && (key[at] == name[i] || name[i] >= 'a' && key[at] == name[i]-'a'+'A'):
			at++
		case name[i] != '_':
			return false
		}
	}
	return at == len(key)
}

func (v Value) inner() []byte {
	raw := v.Raw()
	return raw[1 : len(raw)-1]
}

var errEncoding = errors.New("is not valid UTF-8")

// Text returns a string, or a number or boolean as it was written. The bytes may be the body's.
func (v Value) Text() ([]byte, error) {
	switch v.kind() {
	case kindNull:
		return nil, nil
	case kindString:
		return v.inner(), nil
	case kindEscaped:
		text := unescape(v.inner())
		if !utf8.Valid(text) {
			return nil, fmt.Errorf("%v %w", v, errEncoding)
		}
		return text, nil
	case kindNumber, kindBool:
		return v.Raw(), nil
	}
	return nil, fmt.Errorf("%v is not text", v)
}

// ID is [Value.Text] for a name or id. A number keeps its digits, less the
// ".0" that an engine with only floats adds, and a boolean is refused.
func (v Value) ID() ([]byte, error) {
	switch v.kind() {
	case kindBool:
		return nil, fmt.Errorf("%v is not text", v)
	case kindNumber:
		return trimZeroFraction(v.Raw()), nil
	}
	return v.Text()
}

func trimZeroFraction(number []byte) []byte {
	if whole, fraction, found := bytes.Cut(number, []byte(".")); found && len(bytes.Trim(fraction, "0")) == 0 {
		return whole
	}
	return number
}

// number returns the text of a number, also one in a string.
func (v Value) number() ([]byte, bool) {
	text, _ := v.Text()
	text = bytes.TrimSpace(text)
	return text, len(text) > 0 && len(text) <= 64 && numberSize(text) == len(text)
}

// whole returns the digits of a whole number in any spelling: 8, 8.0, "8" or 0.8e1.
func (v Value) whole() string {
	text, ok := v.number()
	if !ok {
		return ""
	}
	exponent := bytes.IndexAny(text, "eE")
	if exponent < 0 {
		return string(trimZeroFraction(text))
	}
	if len(text)-exponent > len("e+000") {
		return ""
	}
	n, _ := new(big.Rat).SetString(string(text))
	return n.RatString()
}

// Int returns a whole number from least to most.
func (v Value) Int(least, most int64) (int64, error) {
	n, err := strconv.ParseInt(v.whole(), 10, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%v is not a whole number from %d to %d", v, least, most)
	}
	return n, nil
}

// Uint returns a whole number that is not negative.
func (v Value) Uint() (uint64, error) {
	n, err := strconv.ParseUint(v.whole(), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%v is not a whole number from 0 to 2^64-1", v)
	}
	return n, nil
}

// Float returns a number.
func (v Value) Float() (float64, error) {
	if text, ok := v.number(); ok {
		if n, err := strconv.ParseFloat(string(text), 64); err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf("%v is not a number", v)
}

// Bool returns a boolean, also one in a string or written as 0 or 1.
func (v Value) Bool() (bool, error) {
	text, _ := v.Text()
	switch {
	case v.LeftOut() || bytes.EqualFold(text, []byte("false")) || v.whole() == "0":
		return false, nil
	case bytes.EqualFold(text, []byte("true")) || v.whole() == "1":
		return true, nil
	}
	return false, fmt.Errorf("%v is not true or false", v)
}

// Compact returns the value as it was written, less the space between its tokens.
func (v Value) Compact() ([]byte, error) {
	raw := v.Raw()
	if !utf8.Valid(raw) {
		return nil, errEncoding
	}
	out, inString := make([]byte, 0, len(raw)), false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			out = append(out, c, raw[i+1])
			i++
		case inString || c > ' ':
			out = append(out, c)
			inString = inString != (c == '"')
		}
	}
	return out, nil
}

// unescape decodes the inside of a string whose syntax was checked. Half a
// surrogate pair comes out as a byte that is not UTF-8.
func unescape(src []byte) []byte {
	if bytes.IndexByte(src, '\\') < 0 {
		return src
	}
	out := make([]byte, 0, len(src))
	for len(src) > 0 {
		r, isHex := hexEscape(src)
		switch {
		case src[0] != '\\':
			out, src = append(out, src[0]), src[1:]
		case !isHex:
			out, src = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, src[1])]), src[2:]
		case !utf16.IsSurrogate(r):
			out, src = utf8.AppendRune(out, r), src[6:]
		default:
			low, _ := hexEscape(src[6:])
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				out, src = append(out, 0xFF), src[6:]
			} else {
				out, src = utf8.AppendRune(out, r), src[12:]
			}
		}
	}
	return out
}
