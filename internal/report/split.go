// Package report reads beats. It splits one into raw reports with their
// digests, and decodes a report into what the scripts take only when asked.
package report

import (
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/lenient"
	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/record"
)

// Beat is a beat whose envelope was checked. Its zero value is ready, and it can be used again.
type Beat struct {
	// Names and Marks have an item for each report. A mark is its digest and
	// seq (lua/lib/stamp.lua). A name is not yet checked, and may be "".
	Names, Marks []string

	doc              lenient.Doc
	instance, region string
	reports          []lenient.Value
	unknown          []warning
	buffer           []byte
	ends             []int
}

// warning is a field that was ignored. position is its report's, or -1 for the envelope.
type warning struct {
	position int
	parent   string
	key      lenient.Value
}

var envelopeFields = []string{"instance", "region", "seq", "rooms"}

// Split checks a beat's envelope and finds its reports. The beat refers to body until [Beat.Release].
func (b *Beat) Split(body []byte) error {
	top, err := b.doc.Parse(body)
	if err != nil {
		return err
	}
	if err := top.WantObject(); err != nil {
		return limits.Field("body", err)
	}
	b.unknown = b.unknown[:0]
	var fields [4]lenient.Value
	b.sort(top, envelopeFields, fields[:], -1, "")

	if b.instance, err = checked(fields[0], limits.CheckID); err != nil {
		return limits.Field("instance", err)
	}
	if b.region, err = optional(fields[1], limits.CheckName); err != nil {
		return limits.Field("region", err)
	}
	var space [22]byte
	seq, err := appendSeq(space[:0], fields[2])
	if err != nil {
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
	b.mark(seq)
	return nil
}

// sort puts each field of an object at its name's position in into, and notes the others.
func (b *Beat) sort(object lenient.Value, names []string, into []lenient.Value, position int, parent string) {
	for key, value := range object.Fields() {
		if i := key.Match(names); i >= 0 {
			into[i] = value
		} else {
			b.unknown = append(b.unknown, warning{position, parent, key})
		}
	}
}

// appendSeq writes seq so that two compare as strings: its length, then its digits.
func appendSeq(out []byte, value lenient.Value) ([]byte, error) {
	if value.LeftOut() {
		return out, nil
	}
	n, err := value.Uint()
	out = strconv.AppendUint(append(out, 0, 0), n, 10)
	size := byte(len(out) - 2)
	out[0], out[1] = '0'+size/10, '0'+size%10
	return out, err
}

// mark fills Names and Marks, which share one allocation.
func (b *Beat) mark(seq []byte) {
	seed := xxh3.HashStringSeed(b.region, xxh3.HashString(b.instance))
	buffer, ends := b.buffer[:0], b.ends[:0]
	for _, raw := range b.reports {
		buffer = append(buffer, firstName(raw)...)
		ends = append(ends, len(buffer))
		buffer = append(record.AppendHash(buffer, xxh3.HashSeed(raw.Raw(), seed)), seq...)
		ends = append(ends, len(buffer))
	}
	joined, from := string(buffer), 0
	b.Names, b.Marks, b.buffer, b.ends = b.Names[:0], b.Marks[:0], buffer, ends
	for i := 0; i < len(ends); i += 2 {
		b.Names, b.Marks = append(b.Names, joined[from:ends[i]]), append(b.Marks, joined[ends[i]:ends[i+1]])
		from = ends[i+1]
	}
}

// firstName stops at the first name, which is nearly always the first field. If
// a later one overrides it, the digest misses and Decode finds the right one.
func firstName(raw lenient.Value) []byte {
	for key, value := range raw.Fields() {
		if key.Match(reportFields[:1]) == 0 {
			if name, _ := value.ID(); len(name) <= limits.RoomName {
				return name
			}
			break
		}
	}
	return nil
}

// Warnings names the unknown fields of the envelope and of the reports decoded so far.
func (b *Beat) Warnings(most int) []string {
	var warnings []string
	for i, w := range b.unknown {
		if i == most {
			return append(warnings, fmt.Sprintf("and %d more unknown fields", len(b.unknown)-most))
		}
		place := "body"
		if w.position >= 0 {
			place = fmt.Sprintf("rooms[%d]%s", w.position, w.parent)
		}
		warnings = append(warnings, fmt.Sprintf("%s: %v is not a known field, and was ignored", place, w.key))
	}
	return warnings
}

// Release lets go of the body.
func (b *Beat) Release() {
	b.doc.Release()
	if cap(b.unknown) > limits.RoomsInBeat {
		b.unknown = nil
	}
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
