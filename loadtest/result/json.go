package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxReportBytes is far above the report of a day's run.
const maxReportBytes = 256 << 20

// WriteJSON writes the report in the form that [Read] takes.
func (r *Report) WriteJSON(w io.Writer) error {
	versioned := *r
	versioned.Version = format
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(versioned)
}

// Read takes a report of this version or an earlier one.
func Read(from io.Reader) (*Report, error) {
	// A redirection in PowerShell writes UTF-16.
	from = transform.NewReader(from, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(from, maxReportBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxReportBytes {
		return nil, fmt.Errorf("it is over %d MiB, and so no report of usher load", maxReportBytes>>20)
	}
	// The version comes first, since a later one may give any field another type.
	var head struct{ Version int }
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, fmt.Errorf("it is no JSON report of usher load: %w", err)
	}
	if head.Version > format {
		return nil, fmt.Errorf("it is a report of version %d, and this usher reads up to %d; use a newer usher", head.Version, format)
	}
	var r Report
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("it is no JSON report of usher load: %w", err)
	}
	if r.Version < 1 || r.Setup.Scenario == "" {
		return nil, errors.New("it is no JSON report of usher load: it lacks version or setup.scenario")
	}
	for i, op := range r.Operations {
		if _, err := hdrhistogram.Decode([]byte(op.Histogram)); op.Histogram != "" && err != nil {
			return nil, fmt.Errorf("operations[%d].histogram is damaged: %w", i, err)
		}
	}
	return &r, nil
}
