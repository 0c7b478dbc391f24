//go:build unix

package main

import (
	"fmt"
	"os"
)

// side is one run of something that is compared, and gives its figure.
type side = func() (float64, error)

// compare runs the yardstick and usher one after the other, again and again, so
// that each pair meets the machine in about the same state.
func (r *rig) compare(usher, yardstick side) (ours, theirs []float64, err error) {
	figures, err := r.alternate(yardstick, usher)
	if err != nil {
		return nil, nil, err
	}
	return figures[1], figures[0], nil
}

// alternate does the same for any number of sides, and returns the figures of each.
func (r *rig) alternate(sides ...side) ([][]float64, error) {
	figures := make([][]float64, len(sides))
	for range r.runs {
		progress := " "
		for i, run := range sides {
			figure, err := run()
			if err != nil {
				return nil, fmt.Errorf("side %d of %d: %w", i+1, len(sides), err)
			}
			figures[i], progress = append(figures[i], figure), progress+" "+thousands(figure)
		}
		fmt.Fprintln(os.Stderr, progress)
	}
	return figures, nil
}
