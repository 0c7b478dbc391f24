package lenient

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-rooms/usher/internal/wire/limits"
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
		return limits.Quote(string(v.unquoted()))
	}
	return strings.ReplaceAll(limits.Quote(string(v.Raw())), `"`, "")
}

func (v Value) inner() []byte {
	raw := v.Raw()
	return raw[1 : len(raw)-1]
}

// unquoted returns a string's text, with U+FFFD in place of what is not UTF-8.
func (v Value) unquoted() []byte {
	if v.kind() == kindString {
		return v.inner()
	}
	text, _ := jsontext.AppendUnquote(nil, v.Raw())
	return text
}

var errEncoding = errors.New("is not valid UTF-8")

// Text returns a string, or a number or boolean as it was written. The bytes may be the document's.
func (v Value) Text() ([]byte, error) {
	switch v.kind() {
	case kindNull:
		return nil, nil
	case kindString:
		return v.inner(), nil
	case kindEscaped:
		text, err := jsontext.AppendUnquote(nil, v.Raw())
		if err != nil {
			return nil, fmt.Errorf("%v %w", v, errEncoding)
		}
		return text, nil
	case kindNumber, kindBool:
		return v.Raw(), nil
	}
	return nil, fmt.Errorf("%v is not text", v)
}

// ID is [Value.Text] for a name or id. A number keeps its digits, less the ".0" that an
// engine with only floats adds. One that a float has cut short is refused, as is a boolean.
func (v Value) ID() ([]byte, error) {
	switch {
	case v.kind() == kindBool:
		return nil, fmt.Errorf("%v is not text", v)
	case v.kind() == kindNumber && bytes.ContainsAny(v.Raw(), ".eE"):
		return v.floatID()
	}
	return v.Text()
}

// exactInFloat is where a float64 stops holding every whole number.
const exactInFloat = 1 << 53

func (v Value) floatID() ([]byte, error) {
	raw := v.Raw()
	n, _ := strconv.ParseFloat(string(raw), 64) // one that is too large is infinite
	lost, whole := math.Abs(n) >= exactInFloat, v.whole()
	if whole == "" || strings.ContainsAny(whole, "./") {
		whole = string(raw)
	} else if exponent := bytes.IndexAny(raw, "eE"); exponent >= 0 {
		// Digits that only the exponent supplies were never written.
		lost = lost || len(whole) > exponent-bytes.Count(raw, []byte("."))
	}
	if lost {
		return nil, fmt.Errorf("%v is a float, so digits of the id were lost; keep the id in a string", v)
	}
	return []byte(whole), nil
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
	return text, len(text) <= 64 && (v.kind() == kindNumber || jsontext.Value(text).Kind() == '0' && jsontext.Value(text).IsValid())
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
			return narrow(n), nil
		}
	}
	return 0, fmt.Errorf("%v is not a number", v)
}

// IsNumberZero reports whether the value is the number 0, and not in a string.
func (v Value) IsNumberZero() bool {
	return v.kind() == kindNumber && v.Raw()[0] == '0' && v.meansZero()
}

// Respelled returns the shortest spelling of a number that was written in another, as 1.5 is of 1.50
// and 15e-1. For any other value, a number in a string too, it returns "".
func (v Value) Respelled() string {
	if v.kind() != kindNumber || !bytes.ContainsAny(v.Raw(), ".eE-") {
		return ""
	}
	shortest := v.whole()
	if n, err := v.Float(); err != nil {
		return ""
	} else if n == 0 {
		shortest = "0"
	} else if strings.ContainsAny(shortest, "./") || shortest == "" {
		shortest = strconv.FormatFloat(n, 'f', -1, 64)
	}
	if shortest == string(trimZeroFraction(v.Raw())) {
		return ""
	}
	return shortest
}

func (v Value) meansZero() bool {
	n, err := v.Float()
	return n == 0 && err == nil
}

// narrow undoes the widening of an engine's 32-bit float, which writes 0.1 as 0.10000000149011612.
func narrow(n float64) float64 {
	if n != math.Trunc(n) && float64(float32(n)) == n {
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', -1, 32), 64)
	}
	return n
}

// Milliseconds returns a duration to the nearest ms. None comes to 0, which often means off, by rounding.
func (v Value) Milliseconds() (int64, error) {
	if n, err := v.Int(math.MinInt64, math.MaxInt64); err == nil {
		return n, nil
	}
	n, err := v.Float()
	if err != nil || math.Abs(n) >= exactInFloat {
		return 0, fmt.Errorf("%v is not a number of milliseconds", v)
	}
	return int64(math.Copysign(max(math.Round(math.Abs(n)), min(1, math.Ceil(math.Abs(n)))), n)), nil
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
	if !utf8.Valid(v.Raw()) {
		return nil, errEncoding
	}
	compact := jsontext.Value(v.Raw()).Clone()
	err := compact.Compact()
	return compact, err
}
