package report

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/lenient"
	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/record"
	"github.com/usher-rooms/usher/registry/api"
)

// Report is one room's report, as lua/beat.lua takes it.
type Report struct {
	Name, Profile, Counts, Roster, Details string

	Session  string
	Position int
	// Entries counts the index entries that the report may change.
	Entries int
}

const (
	fieldName = iota
	fieldSession
	fieldCapacity
	fieldPlayers
	fieldPlayerCount
	fieldPhase
	fieldPrivate
	fieldStudioState
	fieldAttributes
	fieldConnect
	fieldResult
	fieldKeepSeats
	fieldCount
)

var (
	reportFields = []string{
		"name", "session", "capacity", "players", "player_count", "phase",
		"private", "studio_state", "attributes", "connect", "result", "keep_seats",
	}
	connectFields = []string{"host", "port", "transport", "string"}
	phases        = []api.Phase{api.PhaseOpen, api.PhaseDraining, api.PhaseSelfClosed, api.PhaseClosing, api.PhaseEnded, api.PhaseSuspended}
)

// decoder reads one report, and keeps the first error.
type decoder struct {
	beat     *Beat
	position int
	fields   [fieldCount]lenient.Value
	err      error
}

func (d *decoder) note(field string, err error) {
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("rooms[%d].%s: %w", d.position, field, err)
	}
}

// Decode reads the report at a position. With an error, which names the field,
// the report still has its Name as far as that can be read.
func (b *Beat) Decode(position int) (Report, error) {
	raw := b.reports[position]
	if err := raw.WantObject(); err != nil {
		return Report{}, fmt.Errorf("rooms[%d]: %w", position, err)
	}
	d := decoder{beat: b, position: position}
	b.sort(raw, reportFields, d.fields[:], position, "")

	name, err := checked(d.fields[fieldName], limits.CheckRoomName)
	if d.note("name", err); err != nil {
		return Report{Name: strings.ToValidUTF8(name[:min(len(name), 2*limits.RoomName)], "")}, d.err
	}
	report := Report{Name: name, Position: position, Session: d.text(fieldSession)}
	profile := record.Profile{Instance: b.instance, Session: report.Session, Region: b.region, Phase: d.phase(), KeyID: b.KeyID}
	switch profile.Phase {
	case api.PhaseEnded:
		// The rest describes a room that is gone, and a fault in it must not cost the match its result.
		report.Details = d.result()
	case api.PhaseSuspended:
		if !record.IsProcessID(b.instance) {
			d.note("phase", errors.New("only a hosted process can report a room as suspended"))
		}
	default:
		d.live(&report, &profile)
	}
	report.Profile = profile.String()
	return report, d.err
}

func (d *decoder) live(report *Report, profile *record.Profile) {
	if d.fields[fieldCapacity].LeftOut() {
		d.note("capacity", limits.ErrMissing)
	}
	profile.Capacity = d.number("capacity", d.fields[fieldCapacity], limits.Capacity)
	var count, listed string
	if value := d.fields[fieldPlayerCount]; !value.LeftOut() {
		count = strconv.Itoa(d.number("player_count", value, limits.Capacity))
	}
	var err error
	profile.Private, err = d.fields[fieldPrivate].Bool()
	d.note("private", err)

	attributes := d.attributes()
	profile.Terms = record.Terms(attributes)
	report.Entries = len(attributes)
	if players := d.fields[fieldPlayers]; !players.LeftOut() {
		var size int
		report.Roster, size = d.roster(players)
		listed, report.Entries = strconv.Itoa(size), report.Entries+size
	}
	report.Counts = record.Fields(count, listed)
	keepSeats, err := d.fields[fieldKeepSeats].Bool()
	if d.note("keep_seats", err); keepSeats {
		report.Counts += "1"
	}
	report.Details = record.Details(d.studioState(), attributes, d.connect())
}

func (d *decoder) text(field int) string {
	text, err := optional(d.fields[field], limits.CheckText)
	d.note(reportFields[field], err)
	return text
}

// studioState keeps a number or boolean as it was written.
func (d *decoder) studioState() string {
	state := d.verbatim("studio_state", d.fields[fieldStudioState])
	d.note("studio_state", limits.CheckText(state))
	return state
}

func (d *decoder) verbatim(field string, value lenient.Value) string {
	text, err := value.Text()
	d.note(field, err)
	return string(text)
}

func (d *decoder) number(field string, value lenient.Value, most int64) int {
	if value.LeftOut() {
		return 0
	}
	n, err := value.Int(0, most)
	d.note(field, err)
	return int(n)
}

func (d *decoder) phase() api.Phase {
	value := d.fields[fieldPhase]
	if value.LeftOut() {
		return api.PhaseOpen
	}
	text, _ := value.Text()
	for _, phase := range phases {
		if bytes.EqualFold(text, []byte(phase)) {
			return phase
		}
	}
	d.note("phase", fmt.Errorf("%v is not one of %v", value, phases))
	return ""
}

func (d *decoder) result() string {
	if d.fields[fieldResult].LeftOut() {
		return ""
	}
	result, err := d.fields[fieldResult].Compact()
	if d.note("result", err); len(result) > limits.Result {
		d.note("result", fmt.Errorf("takes %d bytes, and the limit is %d", len(result), limits.Result))
	}
	return string(result)
}

// roster counts a player who is listed twice once.
func (d *decoder) roster(list lenient.Value) (roster string, count int) {
	d.note("players", list.WantList())
	const few = 16
	var space [few][]byte
	var text [256]byte
	players, joined, seen := space[:0], text[:0], map[string]bool(nil)
	for i, value := range list.Items() {
		player, err := value.ID()
		if err == nil {
			err = limits.CheckID(string(player))
		}
		if err != nil {
			d.note("players["+strconv.Itoa(i)+"]", err)
			break
		}
		if count == few && seen == nil {
			seen = map[string]bool{}
			for _, p := range players {
				seen[string(p)] = true
			}
		}
		switch {
		case seen[string(player)], seen == nil && slices.ContainsFunc(players, func(p []byte) bool { return bytes.Equal(p, player) }):
			continue
		case seen == nil:
			players = append(players, player)
		default:
			seen[string(player)] = true
		}
		if joined, count = record.AppendItem(joined, player), count+1; count > limits.Capacity {
			d.note("players", fmt.Errorf("lists more than %d", limits.Capacity))
			break
		}
	}
	return string(joined), count
}

// attributes returns the pairs in order of key. Of two with one key, the later counts.
func (d *decoder) attributes() []record.Attribute {
	object := d.fields[fieldAttributes]
	d.note("attributes", object.WantObject())
	pairs := make([]record.Attribute, 0, 4)
	for key, value := range object.Fields() {
		if value.Null() {
			continue
		}
		text, err := value.Text()
		if err != nil {
			d.note("attributes["+key.String()+"]", err)
		}
		pair := record.Attribute{Key: d.verbatim("attributes", key), Value: string(text)}
		if at, found := slices.BinarySearchFunc(pairs, pair, record.Attribute.Compare); found {
			pairs[at] = pair
		} else if pairs = slices.Insert(pairs, at, pair); len(pairs) > limits.Attributes {
			break
		}
	}
	d.note("attributes", record.CheckAttributes(pairs))
	return pairs
}

func (d *decoder) connect() api.Connect {
	object := d.fields[fieldConnect]
	d.note("connect", object.WantObject())
	var fields [4]lenient.Value
	d.beat.sort(object, connectFields, fields[:], d.position, ".connect")
	connect := api.Connect{
		Host:      d.verbatim("connect.host", fields[0]),
		Port:      d.number("connect.port", fields[1], limits.Port),
		Transport: d.verbatim("connect.transport", fields[2]),
		String:    d.verbatim("connect.string", fields[3]),
	}
	if size := len(connect.Host) + len(connect.Transport) + len(connect.String); size > limits.ConnectText {
		d.note("connect", fmt.Errorf("takes %d bytes, and the limit is %d", size, limits.ConnectText))
	}
	return connect
}
