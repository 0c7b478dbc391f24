// Package eventid reads the ids of events: a time in ms and a sequence number, with a dash between.
package eventid

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Start is before the id of any event.
const Start = "0-0"

// Compare orders two ids. A number that is left out is 0.
func Compare(a, b string) int {
	aTime, aSeq := parse(a)
	bTime, bSeq := parse(b)
	return cmp.Or(cmp.Compare(aTime, bTime), cmp.Compare(aSeq, bSeq))
}

// Time returns when an id was given.
func Time(id string) time.Time {
	ms, _ := parse(id)
	return time.UnixMilli(ms).UTC()
}

func parse(id string) (ms, seq int64) {
	first, second, _ := strings.Cut(id, "-")
	ms, _ = strconv.ParseInt(first, 10, 64)
	seq, _ = strconv.ParseInt(second, 10, 64)
	return ms, seq
}
