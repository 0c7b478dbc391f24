package api

import "time"

// Time is a time that is written in UTC with exactly three decimals, so that
// two of them also compare as text.
type Time struct{ time.Time }

// MarshalJSON writes the time as RFC 3339.
func (t Time) MarshalJSON() ([]byte, error) {
	// The standard layout is much quicker than any other, but has no milliseconds.
	text, ms := t.UTC().AppendFormat(append(make([]byte, 0, 26), '"'), time.RFC3339), t.Nanosecond()/1e6
	return append(text[:len(text)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z', '"'), nil
}
