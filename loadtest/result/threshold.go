package result

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Threshold is a limit on one figure of a report, such as beat.p99<100ms.
type Threshold struct {
	text, operation, comparison string
	figure                      figure
	limit                       float64
}

const roomsHeld = "rooms_held"

var (
	thresholdForm = regexp.MustCompile(`^\s*([\w.-]+)\s*([<>]=?)\s*(\S+)\s*$`)
	plainNumber   = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

// ParseThreshold reads FIGURE<LIMIT, for a run that will measure these operations.
func ParseThreshold(text string, operations []string) (Threshold, error) {
	t, err := parseThreshold(text, operations)
	if err != nil {
		return Threshold{}, fmt.Errorf("threshold %s: %w", limits.Quote(text), err)
	}
	return t, nil
}

func parseThreshold(text string, operations []string) (t Threshold, err error) {
	parts := thresholdForm.FindStringSubmatch(text)
	if parts == nil {
		return t, errors.New("write one figure, then <, <=, > or >=, then a limit, in quotes: 'beat.p99<100ms'")
	}
	name, limit := parts[1], parts[3]
	t.text, t.comparison = strings.Join(parts[1:], ""), parts[2]
	if name == roomsHeld {
		t.figure.format = number
	} else {
		t.operation, name, _ = strings.Cut(name, ".")
		if !slices.Contains(operations, t.operation) {
			return t, fmt.Errorf("this run does not measure %s; it measures %s",
				limits.Quote(t.operation), strings.Join(append(slices.Clone(operations), roomsHeld), ", "))
		}
		if t.figure = figures[name]; t.figure.of == nil {
			return t, fmt.Errorf("%s has no figure %s; it has %s",
				t.operation, limits.Quote(name), strings.Join(slices.Sorted(maps.Keys(figures)), ", "))
		}
	}
	if share, ok := strings.CutSuffix(limit, "%"); ok && name == "errors" {
		t.figure, limit = errorShare, share
	}
	if t.limit, err = parseLimit(limit, t.figure.isTime); err == nil && t.limit == 0 && t.comparison == "<" {
		err = errors.New("nothing is below 0; <=0 allows none")
	}
	return t, err
}

func parseLimit(text string, isTime bool) (float64, error) {
	if isTime {
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return 0, fmt.Errorf("%s is not a time with its unit, such as 100ms or 2s", limits.Quote(text))
		}
		return float64(d) / float64(time.Millisecond), nil
	}
	limit, err := strconv.ParseFloat(text, 64)
	if err != nil || !plainNumber.MatchString(text) {
		return 0, fmt.Errorf("%s is not a plain number, such as 5000 or 0.5", limits.Quote(text))
	}
	return limit, nil
}

// Judge sets the report's thresholds. One on an operation that never ran fails.
func (r *Report) Judge(thresholds []Threshold) {
	r.Thresholds = nil
	for _, t := range thresholds {
		r.Thresholds = append(r.Thresholds, t.judge(r))
	}
}

func (t Threshold) judge(r *Report) Check {
	value := float64(r.RoomsHeld)
	if t.operation != "" {
		op, measured := r.Operation(t.operation)
		if !measured {
			return Check{t.text, false, "no " + t.operation + " was measured"}
		}
		value = t.figure.of(op)
	}
	passed := strings.Contains(t.comparison, "<") && value < t.limit ||
		strings.Contains(t.comparison, "=") && value == t.limit ||
		strings.Contains(t.comparison, ">") && value > t.limit
	return Check{t.text, passed, "it was " + t.figure.format(value)}
}

// allowsErrors reports whether something else judges an operation's errors: a threshold on them, or a
// ramp's steps, the last of which is meant to fail.
func (r *Report) allowsErrors(operation string) bool {
	return len(r.Steps) > 0 || slices.ContainsFunc(r.Thresholds, func(c Check) bool { return strings.HasPrefix(c.Name, operation+".errors<") })
}

// Failures says why the run did not pass, and is empty if it did.
func (r *Report) Failures() (failures []string) {
	if r.Interrupted {
		failures = append(failures, "the run was interrupted")
	}
	add := func(kind string, checks []Check) {
		for _, check := range checks {
			if !check.Passed {
				failures = append(failures, fmt.Sprintf("the %s %q failed", kind, check.Name))
			}
		}
	}
	add("check", r.Checks)
	add("threshold", r.Thresholds)
	for _, op := range r.Operations {
		if op.Failed() > 0 && !r.allowsErrors(op.Name) {
			failures = append(failures, fmt.Sprintf("%d of %d %s requests failed; a threshold such as '%s.errors<1%%' allows some", op.Failed(), op.Count, op.Name, op.Name))
		}
	}
	if !r.Cleanup.Whole {
		failures = append(failures, "the clean-up left something behind")
	}
	return failures
}
