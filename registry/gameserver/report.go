package gameserver

import (
	"encoding/json"
	"iter"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// The API's limits, less the room that a beat's envelope takes.
const (
	maxRoomsInBeat = limits.RoomsInBeat
	maxReportBytes = limits.Body - 4<<10
)

// report is a room at one moment. Its Report never changes, so it is sent without a lock.
type report struct {
	api.Report
	// room is nil in the report of an end or a suspend.
	room *Room
	// bytes is kept by size, which only the beating goroutine calls.
	bytes int
}

// size returns what the report adds to a body.
func (r *report) size() int {
	if r.bytes == 0 {
		encoded, _ := json.Marshal(r.Report) // only a result could fail, and encodeResult made it
		r.bytes = len(encoded) + len(",")
	}
	return r.bytes
}

// split yields the reports, in order, in as few parts as fit in a beat each, with their sizes.
func split(reports []*report) iter.Seq2[[]*report, int] {
	return func(yield func([]*report, int) bool) {
		for len(reports) > 0 {
			n, size := 1, reports[0].size()
			for ; n < min(len(reports), maxRoomsInBeat) && size+reports[n].size() <= maxReportBytes; n++ {
				size += reports[n].size()
			}
			if !yield(reports[:n], size) {
				return
			}
			reports = reports[n:]
		}
	}
}

// encodeResult refuses a result for which usher would refuse the end of its room.
func encodeResult(result any) (json.RawMessage, error) {
	if result == nil {
		return nil, nil
	}
	encoded, err := json.Marshal(result)
	if err == nil {
		err = limits.CheckResult(encoded)
	}
	if err != nil {
		return nil, err
	}
	return encoded, nil
}
