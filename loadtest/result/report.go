// Package result is what a load test found: the report, its thresholds, and its forms for people.
//
// Times are in the unit that a field's name ends with. A rate is for each second.
package result

import "time"

// format is the version of the JSON which this package writes, and the latest that it reads.
const format = 1

// Report is one run of a scenario.
type Report struct {
	// Version is set by [Report.WriteJSON].
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	// Seconds is how long load was measured, without preparing and cleaning up.
	Seconds    float64     `json:"seconds"`
	Setup      Setup       `json:"setup"`
	Operations []Operation `json:"operations"`
	// Steps are those of a ramp, in the order in which they ran.
	Steps []Step `json:"steps,omitempty"`
	// RoomsHeld is the most rooms that usher was seen to hold. For a ramp it is the largest step that held.
	RoomsHeld int       `json:"rooms_held"`
	Checks    []Check   `json:"checks"`
	Generator Generator `json:"generator"`
	// Thresholds are set by [Report.Judge].
	Thresholds  []Check `json:"thresholds,omitempty"`
	Interrupted bool    `json:"interrupted"`
	Cleanup     Cleanup `json:"cleanup"`
}

// Setup is what ran against what. It holds no secret.
type Setup struct {
	Scenario string `json:"scenario"`
	// Options are those that the scenario uses, by the names and in the notation of their flags: "rooms-per-beat": "20".
	Options map[string]string `json:"options"`
	URL     string            `json:"url"`
	// Env is the environment that the run made for itself.
	Env     string  `json:"env"`
	Machine Machine `json:"machine"`
}

// Machine is where the generator ran.
type Machine struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	Cores int    `json:"cores"`
	// Version is that of the generator's own binary.
	Version string `json:"version"`
}

// Operation is one kind of request, or of wait, over the whole run.
type Operation struct {
	// Name is one lower-case word, such as beat, by which a threshold refers to it.
	Name string `json:"name"`
	// Count includes those that failed.
	Count int64 `json:"count"`
	// Errors counts those that failed, by the API's code or a word for the cause, such as timeout.
	Errors map[string]int64 `json:"errors,omitempty"`
	// Rate counts those that succeeded.
	Rate float64 `json:"rate"`
	// Latency counts from when each was meant to be sent, and includes those that failed.
	Latency Latency `json:"latency"`
	// Histogram is the same latency in microseconds, in HdrHistogram's compressed V2 form, in base64.
	Histogram string   `json:"histogram,omitempty"`
	Series    []Sample `json:"series,omitempty"`
}

// Failed is the sum of the errors.
func (o Operation) Failed() (n int64) {
	for _, count := range o.Errors {
		n += count
	}
	return n
}

// Latency sums up a histogram, in milliseconds.
type Latency struct {
	P50  float64 `json:"p50_ms"`
	P90  float64 `json:"p90_ms"`
	P99  float64 `json:"p99_ms"`
	P999 float64 `json:"p99_9_ms"`
	Max  float64 `json:"max_ms"`
}

// Sample is the part of an operation that ended in one second of the run.
type Sample struct {
	// Second is 1 for the first.
	Second int `json:"second"`
	// Count includes those that failed.
	Count   int64   `json:"count"`
	Failed  int64   `json:"failed"`
	Latency Latency `json:"latency"`
}

// Step is one number of rooms that a ramp tried, with its beats.
type Step struct {
	Rooms int `json:"rooms"`
	// Rate counts the beats that succeeded.
	Rate    float64 `json:"rate"`
	Failed  int64   `json:"failed"`
	Latency Latency `json:"latency"`
	Held    bool    `json:"held"`
	// Detail says why it did not hold.
	Detail string `json:"detail,omitempty"`
}

// Check is a verdict, with what was seen.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// Generator is how well the tool itself kept to its schedule.
type Generator struct {
	// Lag is how late it was ready to send.
	Lag Latency `json:"lag"`
	// Bottleneck means that the figures show the generator's limit, and not usher's.
	Bottleneck bool `json:"bottleneck"`
	// Detail says why it was the bottleneck.
	Detail string `json:"detail,omitempty"`
}

// Cleanup says whether the run removed all that it made.
type Cleanup struct {
	Whole bool `json:"whole"`
	// Detail says what is left, and why. After a whole clean-up, that is what only usher can remove, and will.
	Detail string `json:"detail,omitempty"`
}

// Operation finds one by name, if anything of it was measured.
func (r *Report) Operation(name string) (Operation, bool) {
	for _, op := range r.Operations {
		if op.Name == name && op.Count > 0 {
			return op, true
		}
	}
	return Operation{}, false
}
