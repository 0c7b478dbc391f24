package api

import "time"

// Time is a time that is written in UTC with exactly three decimals, so that
// two of them also compare as text.
type Time struct{ time.Time }

// MarshalJSON writes the time as RFC 3339.
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(make([]byte, 0, 26), `"2006-01-02T15:04:05.000Z"`), nil
}
