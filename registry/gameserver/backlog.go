package gameserver

import "fmt"

// maxBacklogBytes bounds what an outage costs in memory: 800 results of the largest size.
const maxBacklogBytes = 32 << 20

// backlog holds the ends and suspends that usher has not heard of, oldest first.
type backlog struct {
	reports []*report
	bytes   int
	// overflowed is set from the first loss until usher takes an end again.
	overflowed bool
}

func weight(end *report) int {
	const rest = 300 // the report itself, its name and its session
	return len(end.Result) + rest
}

// add makes room by dropping the oldest ends. It returns an error for the first that an outage costs.
func (b *backlog) add(end *report) (err error) {
	b.reports = append(b.reports, end)
	for b.bytes += weight(end); b.bytes > maxBacklogBytes; b.pop() {
		if !b.overflowed {
			b.overflowed = true
			err = fmt.Errorf("%d MiB of results wait for usher, so the oldest are dropped, beginning with that of room %q",
				maxBacklogBytes>>20, b.reports[0].Name)
		}
	}
	return err
}

// remove takes out an end that was sent. Ends are sent in order, so it is the oldest unless it was dropped meanwhile.
func (b *backlog) remove(end *report) {
	b.overflowed = false
	if len(b.reports) > 0 && b.reports[0] == end {
		b.pop()
	}
}

func (b *backlog) pop() {
	b.bytes -= weight(b.reports[0])
	b.reports[0] = nil
	b.reports = b.reports[1:]
}
