// Package report reads beats. It splits one into raw reports, puts those in groups with their
// digests, and decodes a report into what the scripts take only when asked.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Beat is a beat whose envelope was checked. Its zero value is ready, and it can be used again.
type Beat struct {
	// KeyID is that of the API key which sent the beat, or "". It must be set before [Beat.Split].
	KeyID string

	doc              lenient.Doc
	instance, region string
	// seq is as lua/rooms/lib/last_seen.lua takes it.
	seq     string
	reports []lenient.Value

	// names are the reports', by position, and text has the groups' ids and lists.
	names   [][]byte
	keys    []uint64
	members []member
	text    []byte
	groups  []Group

	decoded  int
	refusals []Refusal
	// unknown holds the first of unknownCount fields.
	unknown      []warning
	unknownCount int
}

// mostUnknown bounds the memory of a beat that is all unknown fields.
const mostUnknown = 1000

// warning is a field that was ignored. position is its report's, or -1 for the envelope.
type warning struct {
	position int
	key      lenient.Value
}

var envelopeFields = []string{"instance", "region", "seq", "rooms"}

// Split checks a beat's envelope and finds its reports.
func (b *Beat) Split(body []byte) error {
	top, err := b.doc.Parse(body)
	if err != nil {
		return err
	}
	if err := top.WantObject(); err != nil {
		return limits.Field("body", err)
	}
	b.unknown, b.unknownCount, b.decoded, b.refusals = b.unknown[:0], 0, 0, nil
	var fields [4]lenient.Value
	if name, err := b.sort(top, envelopeFields, fields[:], -1); err != nil {
		return limits.Field(name, err)
	}

	if b.instance, err = checked(fields[0], limits.CheckID); err != nil {
		return limits.Field("instance", err)
	}
	if b.region, err = optional(fields[1], limits.CheckName); err != nil {
		return limits.Field("region", err)
	}
	if b.seq, err = readSeq(fields[2]); err != nil {
		return limits.Field("seq", err)
	}
	if err := fields[3].WantList(); err != nil {
		return limits.Field("rooms", err)
	}
	b.reports = b.reports[:0]
	for i, raw := range fields[3].Items() {
		if i == limits.RoomsInBeat {
			return limits.Field("rooms", fmt.Errorf("has more than %d rooms; send them in several beats", limits.RoomsInBeat))
		}
		b.reports = append(b.reports, raw)
	}
	b.formGroups()
	return nil
}

// sort puts each field of an object at its name's position in into, and notes the others. It refuses
// a field that is there with two values, and returns its name.
func (b *Beat) sort(object lenient.Value, names []string, into []lenient.Value, position int) (name string, err error) {
	for key, value := range object.Fields() {
		i := key.Match(names)
		if i < 0 {
			i = flagOf(key, names)
		}
		if i >= 0 {
			if into[i].Disagrees(value) {
				name, err = names[i], lenient.ErrTwice
			}
			into[i] = value
		} else if b.unknownCount++; len(b.unknown) < mostUnknown {
			b.unknown = append(b.unknown, warning{position, key})
		}
	}
	return name, err
}

// readSeq returns seq so that two compare as strings: its length, then its digits.
func readSeq(value lenient.Value) (string, error) {
	if value.LeftOut() {
		return "", nil
	}
	n, err := value.Uint()
	var space [22]byte
	out := strconv.AppendUint(space[:2], n, 10)
	size := byte(len(out) - 2)
	out[0], out[1] = '0'+size/10, '0'+size%10
	return string(out), err
}

// Instance returns who sent the beat.
func (b *Beat) Instance() string { return b.instance }

// Len returns the number of reports.
func (b *Beat) Len() int { return len(b.reports) }

// Warnings names the unknown fields of the envelope and of the reports decoded so far.
func (b *Beat) Warnings(most int) []string {
	var warnings []string
	slices.SortStableFunc(b.unknown, func(x, y warning) int { return cmp.Compare(x.position, y.position) })
	for i, w := range b.unknown {
		if i == most {
			return append(warnings, fmt.Sprintf("and %d more unknown fields", b.unknownCount-most))
		}
		place := "body"
		if w.position >= 0 {
			place = fmt.Sprintf("rooms[%d]", w.position)
		}
		warnings = append(warnings, fmt.Sprintf("%s: %v is not a known field, and was ignored", place, w.key))
	}
	return warnings
}

// Release lets go of the memory that a very large beat needed.
func (b *Beat) Release() {
	b.doc.Release()
	clear(b.names)
}

func checked(value lenient.Value, check func(string) error) (string, error) {
	raw, err := value.ID()
	if err != nil {
		return "", err
	}
	text := string(raw)
	return text, check(text)
}

func optional(value lenient.Value, check func(string) error) (string, error) {
	if value.LeftOut() {
		return "", nil
	}
	return checked(value, check)
}
