package result

import (
	"github.com/HdrHistogram/hdrhistogram-go"
)

// Latency sums up a histogram, in milliseconds.
type Latency struct {
	P50  float64 `json:"p50_ms"`
	P90  float64 `json:"p90_ms"`
	P99  float64 `json:"p99_ms"`
	P999 float64 `json:"p99_9_ms"`
	Max  float64 `json:"max_ms"`
}

func decode(text string) (*hdrhistogram.Histogram, error) { return hdrhistogram.Decode([]byte(text)) }
