package lenient

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// plain turns a value into what encoding/json gives.
func (v Value) plain() any {
	switch v.kind() {
	case kindNull:
		return nil
	case kindBool:
		return v.Raw()[0] == 't'
	case kindNumber:
		return json.Number(v.Raw())
	case kindArray:
		list := []any{}
		for _, item := range v.Items() {
			list = append(list, item.plain())
		}
		return list
	case kindObject:
		object := map[string]any{}
		for key, value := range v.Fields() {
			object[key.plain().(string)] = value.plain()
		}
		return object
	}
	return string(v.unquoted())
}

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null,{}],"b\u00e9\n":"\ud83d\ude00\ud800x"}`, ` [ ] `, `[1,]`, `{"a":1,}`, `01`, `1.`, `-`, `"\x"`,
		`"a` + "\n" + `"`, `{"a" 1}`, `[1 2]`, `nul`, `{1:2}`, `"\u12"`, `[[]`, `1e`, `"é"`, `[0.5,8.0,00.1,1.2.3]`, `"seven bé\" 日本語の名前"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		top, err := new(Doc).Parse(body)
		if !utf8.Valid(body) || bytes.HasPrefix(body, []byte("\uFEFF")) || bytes.HasSuffix(body, []byte{0}) ||
			err != nil && strings.Contains(err.Error(), "nesting") {
			return
		}
		if valid := json.Valid(body); valid != (err == nil) {
			t.Fatalf("%q: encoding/json says valid=%v, and Parse says %v", body, valid, err)
		}
		if err != nil {
			return
		}
		var want any
		var compact bytes.Buffer
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		if decoder.Decode(&want) != nil || json.Compact(&compact, body) != nil {
			t.Fatalf("%q is valid and does not decode", body)
		}
		if got, _ := top.Compact(); !reflect.DeepEqual(top.plain(), want) || !bytes.Equal(got, compact.Bytes()) {
			t.Fatalf("%q: got %#v and %s, want %#v", body, top.plain(), got, want)
		}
	})
}

type sample struct {
	MaxRooms *int64                        `json:"max_rooms,omitempty"`
	Players  []string                      `json:"players"`
	Labels   map[string]string             `json:"labels"`
	Pings    map[string]map[string]float64 `json:"pings"`
	Config   json.RawMessage               `json:"config"`
	Open     bool                          `json:"open"`
	Nulls    []string                      `json:"-" lenient:"nulls"`
}

func TestDecodeTakesJSONAsEnginesWriteIt(t *testing.T) {
	var got sample
	body := "\uFEFF" + `{"MaxRooms":"8.0","PLAYERS":[9007199254740993,7.0],"labels":{"A":1.0,"b":true,"c":null},` +
		`"pings":{"p":{"eu":"12.5"},"q":[]},"config":{ "Key" : [8.0, "a b"] },"open":null}`
	want := sample{
		MaxRooms: new(int64(8)), Players: []string{"9007199254740993", "7"}, Labels: map[string]string{"A": "1.0", "b": "true"},
		Pings: map[string]map[string]float64{"p": {"eu": 12.5}, "q": {}}, Config: []byte(`{"Key":[8.0,"a b"]}`), Nulls: []string{"open"},
	}
	if err := Decode([]byte(body), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestDecodeNamesTheField(t *testing.T) {
	for body, want := range map[string]string{
		`{"max_room":1}`:            `body: "max_room" is not a known field`,
		`{"max_rooms":1.5}`:         `max_rooms: 1.5 is not a whole number`,
		`{"players":["a",{"b":1}]}`: `players[1]: an object is not text`,
		`{"pings":{"p":{"e":"x"}}}`: `pings["p"]["e"]: "x" is not a number`,
		`{"labels":[1]}`:            `labels: a list is not an object`,
		`7`:                         `body: 7 is not an object`,
	} {
		if err := Decode([]byte(body), new(sample)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestSyntaxErrorNamesItsPlaceAndCause(t *testing.T) {
	for body, want := range map[string]string{
		"[\n\"a\tb\"]": "line 2, column 3, there is an invalid character '\\t' in string",
		`["C:\maps"]`:  "line 1, column 5, there is an invalid escape sequence `\\m`",
		`[1.e3]`:       "line 1, column 4, there is an invalid character 'e' in number",
		`[01]`:         "line 1, column 3, a comma or ] is expected",
		`["é`:          "line 1, column 5, the JSON ends too soon",
		`[1,]`:         "line 1, column 4, a JSON value is expected; JSON has no comma after the last item",
	} {
		if _, err := new(Doc).Parse([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestNestingLimitItselfWorks(t *testing.T) {
	for depth, fits := range map[int]bool{32: true, 33: false, 1 << 20: false} {
		if _, err := new(Doc).Parse([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))); (err == nil) != fits {
			t.Errorf("depth %d: %v", depth, err)
		}
	}
}
