//go:build unix

package main

import (
	"fmt"
	"os"
)

// side is one run of something that is compared, and gives its figure.
type side = func() float64

// compare runs the yardstick and usher one after the other, again and again, so
// that each pair meets the machine in about the same state.
func (r *rig) compare(usher, yardstick side) (ours, theirs []float64) {
	figures := r.alternate(yardstick, usher)
	return figures[1], figures[0]
}

// alternate does the same for any number of sides, and returns the figures of each.
func (r *rig) alternate(sides ...side) [][]float64 {
	figures := make([][]float64, len(sides))
	for range r.runs {
		progress := " "
		for i, run := range sides {
			var figure float64
			if err := catch(func() { figure = run() }); err != nil {
				failf("side %d of %d: %w", i+1, len(sides), err)
			}
			figures[i], progress = append(figures[i], figure), progress+" "+thousands(figure)
		}
		fmt.Fprintln(os.Stderr, progress)
	}
	return figures
}
