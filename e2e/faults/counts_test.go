//go:build linux

package faults

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"text/tabwriter"
)

// counts are what the check of one load found.
type counts struct {
	operations int
	// unanswered are the requests that got a 503 or nothing.
	unanswered int
	// rejected are the rooms whose history fits no order of its operations.
	rejected, soldTwice, lost, doneTwice int
}

func (c *counts) add(more counts) {
	c.operations += more.operations
	c.unanswered += more.unanswered
	c.rejected += more.rejected
	c.soldTwice += more.soldTwice
	c.lost += more.lost
	c.doneTwice += more.doneTwice
}

var results struct {
	sync.Mutex
	lines []string
	total counts
}

func (c counts) line(row, verdict string) string {
	return fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%d\t%d\t%s", row, c.operations, c.unanswered, c.rejected, c.soldTwice, c.lost, c.doneTwice, verdict)
}

// report adds a row to the table, once its test has ended.
func report(t *testing.T, row string, c counts) {
	t.Cleanup(func() {
		results.Lock()
		defer results.Unlock()
		verdict := "holds"
		if t.Failed() {
			verdict = "FAILED"
		}
		if !t.Skipped() {
			results.lines = append(results.lines, c.line(row, verdict))
			results.total.add(c)
		}
	})
}

func printCounts() (operations int) {
	if len(results.lines) == 0 {
		return 0
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\toperations checked\trequests unanswered\thistories rejected\tseats sold twice\tanswered writes lost\tdone twice")
	for _, line := range append(results.lines, results.total.line("in all", "")) {
		fmt.Fprintln(table, line)
	}
	table.Flush()
	return results.total.operations
}
