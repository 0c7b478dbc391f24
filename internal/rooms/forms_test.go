package rooms

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const cleanBeat = `{"instance":"pod","region":"eu","seq":7,"rooms":[{"name":"m","session":"s/é😀","capacity":8,` +
	`"players":["76561198000000001","42"],"private":false,"studio_state":"lobby",` +
	`"attributes":{"Level":"3","ranked":"true","v":"1.50"},"connect":{"host":"h","port":7777}},` +
	`{"name":"bare","capacity":4,"players":[]}]}`

func utf16LE(text string) string {
	out := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = binary.LittleEndian.AppendUint16(out, unit)
	}
	return string(out)
}

func TestEveryFormOfABeatGivesTheSameRooms(t *testing.T) {
	with := func(pairs ...string) string {
		for i := 0; i < len(pairs); i += 2 {
			if !strings.Contains(cleanBeat, pairs[i]) {
				t.Fatalf("the clean beat has no %s", pairs[i])
			}
		}
		return strings.NewReplacer(pairs...).Replace(cleanBeat)
	}
	forms := map[string]string{
		"byte-order mark":        "\xEF\xBB\xBF" + cleanBeat,
		"UTF-16":                 utf16LE(cleanBeat),
		"final NUL":              cleanBeat + "\x00",
		"spacing and line ends":  "\r\n" + with(",", " ,\r\n\t", ":", " : ", "[", "[ ", "{", "{\n") + "\n",
		"upper-case keys":        with(`"instance"`, `"INSTANCE"`, `"rooms"`, `"Rooms"`, `"name"`, `"Name"`, `"host"`, `"HOST"`, `"studio_state"`, `"Studio_State"`),
		"camel-case keys":        with(`"studio_state"`, `"StudioState"`),
		"floats":                 with(":8,", ":8.0,", "7777", "7.777e3", ":7,", ":7.00,"),
		"numbers in strings":     with(":8,", `:"8",`, "7777", `"7777.0"`, ":7,", `:"7",`),
		"numbers as players":     with(`"76561198000000001"`, "76561198000000001", `"42"`, "42.0"),
		"attributes not as text": with(`"3"`, "3", `"true"`, "true", `"1.50"`, "1.50"),
		"nulls":                  with(`"players":[]`, `"players":[],"session":null,"phase":null,"connect":null,"attributes":null,"player_count":null,"private":null`),
		"empty strings":          with(`"players":[]`, `"players":[],"session":"","phase":"","connect":"","attributes":"","player_count":"","private":""`),
		"empty the other way":    with(`"players":[]`, `"players":{},"attributes":[],"connect":[]`),
		"booleans":               with("false", `"False"`),
		"escapes":                with("s/é😀", `s\/\u00E9\ud83d\ude00`, `"name"`, `"\u006eame"`, `"m"`, `"\u006d"`),
		"key order": `{"rooms":[{"connect":{"port":7777,"host":"h"},"attributes":{"v":"1.50","ranked":"true","Level":"3"},` +
			`"studio_state":"lobby","players":["76561198000000001","42"],"capacity":8,"session":"s/é😀","name":"m"},` +
			`{"players":[],"capacity":4,"name":"bare"}],"seq":7,"region":"eu","instance":"pod"}`,
	}
	eachWorld(t, func(t *testing.T, w *world) {
		read := func(env, body string) []api.Room {
			fleet := Fleet{Env: env, Name: "arena"}
			reply, err := w.BeatJSON(ctx, store.Caller{}, fleet, []byte(body))
			if err != nil || len(reply.Errors)+len(reply.Warnings) > 0 {
				t.Fatalf("%s: %+v, %v", env, reply, err)
			}
			m, _ := w.Room(ctx, fleet, "m")
			bare, _ := w.Room(ctx, fleet, "bare")
			found, _ := w.FreeRooms(ctx, fleet, api.FreeRoomsQuery{Region: "eu", Attributes: map[string]string{"Level": "3", "v": "1.50"}})
			return append(found, m, bare)
		}
		want := read("clean", cleanBeat)
		w.equal("the clean rooms", []any{len(want), want[1].Roster[0].Player, want[2].Capacity}, []any{3, "76561198000000001", 4})
		for name, body := range forms {
			w.equal(name, read(strings.ReplaceAll(name, " ", "-"), body), want)
		}
	})
}

func TestUnknownFieldIsNamedWhenTheBeatIsNewOrChanged(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		body := []byte(`{"instance":"pod","colour":1,"rooms":[{"name":"m","capacity":8,"playerz":[],"connect":{"ip":"x"}}]}`)
		reply, err := w.BeatJSON(ctx, store.Caller{}, arena, body)
		w.must(err)
		w.equal("warnings", reply.Warnings, []string{
			`body: "colour" is not a known field, and was ignored`,
			`rooms[0]: "playerz" is not a known field, and was ignored`,
		})
		reply, err = w.BeatJSON(ctx, store.Caller{}, arena, body)
		w.must(err)
		w.equal("warnings of an unchanged beat", reply.Warnings, []string{})
	})
}
