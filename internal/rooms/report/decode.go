package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Report is one room's report, as lua/rooms/beat.lua takes it.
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
	fieldTeams
	fieldCount
)

var (
	reportFields = []string{
		"name", "session", "capacity", "players", "player_count", "phase",
		"private", "studio_state", "attributes", "connect", "result", "keep_seats", "teams",
	}
	phases = lenient.Values[api.Phase]()
)

// flagOf returns the position among names of the boolean field that a key means after an engine's prefix, or -1.
func flagOf(key lenient.Value, names []string) int {
	for _, name := range [...]string{"private", "keep_seats", "spectators", "spectator"} {
		if key.MeansFlag(name) {
			return slices.Index(names, name)
		}
	}
	return -1
}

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
	d.note(b.sort(raw, reportFields, d.fields[:], position))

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
	sides := d.teams()
	if d.fields[fieldCapacity].LeftOut() && sides.teams == nil {
		d.note("capacity", limits.ErrMissing)
	}
	capacity, field, err := limits.TeamCapacity(sides.teams, d.number("capacity", d.fields[fieldCapacity], limits.Capacity))
	d.note(field, err)
	profile.Capacity = capacity
	profile.Private, err = d.fields[fieldPrivate].Bool()
	d.note("private", err)

	attributes := d.attributes()
	profile.Hashes = record.Hashes(attributes)
	report.Entries = len(attributes)
	d.players(report, sides)
	keepSeats, err := d.fields[fieldKeepSeats].Bool()
	if d.note("keep_seats", err); keepSeats {
		report.Counts += "1"
	}
	if sides.teams != nil {
		report.Counts += record.ReportedTeams(sides.teams, sides.members)
		report.Entries += len(sides.teams)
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
	phase, err := value.Enum(phases)
	d.note("phase", err)
	return api.Phase(phase)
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

// attributes returns the pairs in order of key.
func (d *decoder) attributes() []record.Attribute {
	pairs := make([]record.Attribute, 0, 4)
	d.note("attributes", d.fields[fieldAttributes].Entries(func(key, value lenient.Value) error {
		if value.Null() || len(pairs) > limits.Attributes {
			return nil
		}
		name, err := key.ID()
		if err != nil {
			return err
		}
		text, err := value.Text()
		pair := record.Attribute{Key: string(name), Value: string(text), Number: value.Respelled()}
		if at, found := slices.BinarySearchFunc(pairs, pair, record.Attribute.Compare); !found {
			pairs = slices.Insert(pairs, at, pair)
		} else if pairs[at].Value != pair.Value {
			err = lenient.ErrTwice
		}
		if err != nil {
			d.note("attributes["+key.String()+"]", err)
		}
		return nil
	}))
	d.note("attributes", record.CheckAttributes(pairs))
	return pairs
}
