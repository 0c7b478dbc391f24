package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// reading is all that a body means. A report that was refused is nil.
type reading struct {
	Refused  bool
	Reports  []*Report
	Warnings []string
	Seq      string
}

// wellSeparated matches a result, or details in which an item's separator stands only before connect's other fields.
var wellSeparated = regexp.MustCompile(strings.ReplaceAll(`^(T|(T\x1f){4}T(\x1e\{T\})?\x1f(T\x1fT\x1f)*)$`, "T", `[^\x1d-\x1f]*`))

// read also holds any body to what the scripts rely on: no text of a user's ends a field.
func read(t *testing.T, body []byte) (r reading) {
	var beat Beat
	if err := beat.Split(body); err != nil {
		return reading{Refused: true}
	}
	for i := range beat.Len() {
		report, err := beat.Decode(i)
		if err != nil {
			if !strings.HasPrefix(err.Error(), fmt.Sprintf("rooms[%d]", i)) {
				t.Fatalf("%q: the error %q does not name its room", body, err)
			}
			r.Reports = append(r.Reports, nil)
			continue
		}
		listed, _ := strconv.Atoi(strings.Split(report.Counts+"\x1f", "\x1f")[1])
		if limits.CheckRoomName(report.Name) != nil || strings.Count(report.Profile, "\x1f") != 7 || strings.Count(report.Roster, "\x1e") != listed ||
			strings.ContainsAny(report.Profile, "\x1d\x1e") || !wellSeparated.MatchString(report.Details) || strings.ContainsAny(report.Roster, "\x1d\x1f") {
			t.Fatalf("%q gives %+v", body, report)
		}
		if string(beat.names[i]) != report.Name {
			t.Fatalf("%q: a group lists %q as %q", body, report.Name, beat.names[i])
		}
		r.Reports = append(r.Reports, &report)
	}
	r.Warnings, r.Seq = beat.Warnings(1), beat.seq
	return r
}

// expected is the reading of a beat that encoding/json has decoded.
func expected(beat api.Beat) (r reading) {
	if limits.CheckID(beat.Instance) != nil || limits.Optional(limits.CheckName, beat.Region) != nil || len(beat.Rooms) > limits.RoomsInBeat {
		return reading{Refused: true}
	}
	for i, room := range beat.Rooms {
		report := expectedReport(beat, room)
		if r.Reports = append(r.Reports, report); report != nil {
			report.Position = i
		}
	}
	if beat.Seq > 0 {
		r.Seq = fmt.Sprintf("%02d%d", len(fmt.Sprint(beat.Seq)), beat.Seq)
	}
	return r
}

func expectedReport(beat api.Beat, room api.Report) *Report {
	report := &Report{Name: room.Name, Session: room.Session}
	profile := record.Profile{Instance: beat.Instance, Session: room.Session, Region: beat.Region, Phase: api.PhaseOpen}
	if room.Phase != "" {
		profile.Phase = expectedPhase(string(room.Phase))
	}
	valid := limits.CheckRoomName(room.Name) == nil && limits.CheckText(room.Session) == nil && profile.Phase != ""
	within := func(n, most int) { valid = valid && n >= 0 && n <= most }
	switch profile.Phase {
	case api.PhaseEnded:
		if result := marshal(room.Result); result != "null" && result != `""` {
			report.Details = result
		}
		within(len(report.Details), limits.Result)
	case api.PhaseSuspended:
		valid = valid && record.IsProcessID(beat.Instance)
	default:
		var players []string
		for _, player := range room.Players {
			if player != "" && !slices.Contains(players, player) {
				players, valid = append(players, player), valid && limits.CheckID(player) == nil
			}
		}
		var count, listed string
		counted := room.PlayerCount != nil && *room.PlayerCount != 0
		if room.Players != nil && (players != nil || !counted) {
			report.Roster, listed = record.List(players), strconv.Itoa(len(players))
		}
		if room.PlayerCount != nil && (counted || players == nil) {
			count = strconv.Itoa(*room.PlayerCount)
			within(*room.PlayerCount, limits.Capacity)
		}
		if report.Counts = record.Fields(count, listed); room.KeepSeats {
			report.Counts += "1"
		}
		attributes := record.Attributes(room.Attributes)
		valid = valid && record.CheckAttributes(attributes) == nil && limits.CheckText(room.StudioState) == nil
		within(len(players), limits.Capacity)
		within(room.Capacity, limits.Capacity)
		within(room.Connect.Port, limits.Port)
		within(len(room.Connect.Host+room.Connect.Transport+room.Connect.String), limits.ConnectText)
		profile.Capacity, profile.Private, profile.Hashes = room.Capacity, room.Private, record.Hashes(attributes)
		report.Details, report.Entries = record.Details(room.StudioState, attributes, room.Connect), len(attributes)+len(players)
	}
	if report.Profile = profile.String(); !valid {
		return nil
	}
	return report
}

func expectedPhase(text string) api.Phase {
	if _, name, qualified := strings.Cut(text, "::"); qualified {
		text = name
	}
	for _, phase := range phases {
		if spelt, _ := regexp.MatchString("^(?i)"+strings.ReplaceAll(phase, "_", "[_-]?")+"$", text); spelt && utf8.RuneCountInString(text) == len(text) {
			return api.Phase(phase)
		}
	}
	return ""
}

func marshal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// style has one bit for each habit of an engine.
type style uint16

const (
	upperKeys style = 1 << iota
	camelKeys
	floats
	quoted
	swappedEmpties
	nullForAbsent
	blankForAbsent
	numbersForText
	windowsLines
	finalNUL
	utf8Mark
	utf16Mark
)

func (s style) body(clean []byte) []byte {
	text := s.write("", clean)
	if s&finalNUL != 0 {
		text += "\x00"
	}
	if s&(utf8Mark|utf16Mark) != 0 {
		text = "\uFEFF" + text
	}
	if s&utf16Mark == 0 {
		return []byte(text)
	}
	var body []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		body = append(body, byte(unit), byte(unit>>8))
	}
	return body
}

// write spells the clean value of a field in this style.
func (s style) write(field string, clean json.RawMessage) string {
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	var parts []string
	text, comma := string(clean), map[bool]string{false: ",", true: " ,\r\n\t"}[s&windowsLines != 0]
	switch digits := strings.Trim(text, `"`); {
	case field == "result" || text == "null":
	case s&swappedEmpties != 0 && (text == "[]" || text == "{}"):
		return map[string]string{"[]": "{}", "{}": "[]"}[text]
	case json.Unmarshal(clean, &items) == nil:
		for _, item := range items {
			parts = append(parts, s.write(field, item))
		}
		return "[" + strings.Join(parts, comma) + "]"
	case json.Unmarshal(clean, &fields) == nil:
		for _, name := range map[string][]string{"": envelopeFields, "rooms": reportFields, "connect": extrafields.Known}[field] {
			if fields[name] == nil && s&(nullForAbsent|blankForAbsent) != 0 {
				fields[name] = map[bool][]byte{false: []byte("null"), true: []byte(`""`)}[s&blankForAbsent != 0]
			}
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if field == "attributes" {
				parts = append(parts, marshal(name)+":"+s.write(field, fields[name]))
			} else {
				parts = append(parts, marshal(s.key(name))+":"+s.write(name, fields[name]))
			}
		}
		return "{" + strings.Join(parts, comma) + "}"
	case text[0] == '"':
		if s&numbersForText != 0 && strings.Trim(digits, "0123456789") == "" && json.Valid([]byte(digits)) {
			return digits
		}
	default:
		if s&floats != 0 {
			text = strings.NewReplacer("true", "1", "false", "0").Replace(text) + ".0"
		}
		if s&quoted != 0 {
			text = `"` + text + `"`
		}
	}
	return text
}

func (s style) key(name string) string {
	if first, second, found := strings.Cut(name, "_"); found && s&camelKeys != 0 {
		name = first + strings.ToUpper(second[:1]) + second[1:]
	}
	if s&upperKeys != 0 {
		return strings.ToUpper(name)
	}
	return name
}

func FuzzBeatMeansWhatEncodingJSONReadsInEveryStyle(f *testing.F) {
	const full = `{"instance":"7","region":"eu","seq":18446744073709551615,"rooms":[{"name":"a:1","session":"é😀","capacity":8,` +
		`"players":["76561198000000001","p","p"],"player_count":3,"phase":"draining","private":true,"studio_state":"12",` +
		`"attributes":{"Mode":"1","\u001f":"\u001c\u001e"},"connect":{"host":"h","port":7777,"transport":"udp","string":"\n"}},` +
		`{"name":"b","phase":"ended","result":{"Score":[8.0,"<"]}},{"name":"c","capacity":0,"players":[]}]}`
	for habit := upperKeys; habit <= utf16Mark; habit <<= 1 {
		f.Add([]byte(full), uint16(habit))
	}
	for _, seed := range []string{
		full, string(twentyRooms()), `{}`, `{"instance":"i","rooms":[7,{"name":"m","capacity":"0.8e1","x":1}]}`, "\xff\xfe{",
		`{"instance":"i","rooms":[{"name":".m"},{"name":"m","capacity":10001},{"name":"m","players":["\u001e"]},{"name":"m","phase":"suspended"}]}`,
	} {
		f.Add([]byte(seed), ^uint16(0))
	}
	f.Fuzz(func(t *testing.T, body []byte, habits uint16) {
		read(t, body)
		var beat api.Beat
		if json.Unmarshal(body, &beat) != nil {
			return
		}
		// These go on as they were written, so a style would change them.
		for i := range beat.Rooms {
			beat.Rooms[i].Connect.Extra = ""
		}
		clean, want := []byte(marshal(beat)), expected(beat)
		if _, err := new(lenient.Doc).Parse(clean); !utf8.Valid(clean) || err != nil && strings.Contains(err.Error(), "nesting") {
			return // encoding/json lets any result through
		}
		for _, form := range [][]byte{clean, style(habits).body(clean)} {
			if got := read(t, form); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q\ngives %s\nwant  %s", form, marshal(got), marshal(want))
			}
		}
	})
}
