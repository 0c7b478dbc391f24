package plot

import (
	"math"
	"slices"
	"strconv"
)

// Axis covers the points, from one round value to another. A linear one includes 0.
type Axis struct {
	Label string
	Log   bool
	// Ticks, if given, are the values to label.
	Ticks []float64
	// Format writes a value. The default writes 0.25, 1.5k and 2M.
	Format func(float64) string
}

// farthest keeps the arithmetic of a scale finite.
const farthest = 1e18

func (a Axis) shows(v float64) bool {
	return math.Abs(v) < farthest && (!a.Log || v > 1/farthest)
}

func (a Axis) format(v float64) string {
	if a.Format != nil {
		return a.Format(v)
	}
	unit := ""
	for _, larger := range []string{"k", "M", "G"} {
		if math.Abs(v) >= 1000 {
			v, unit = v/1000, larger
		}
	}
	return strconv.FormatFloat(v, 'g', 4, 64) + unit
}

// scale puts the values from low to high on the pixels from start to end.
type scale struct {
	Axis
	ticks                 []float64
	low, high, start, end float64
}

func (a Axis) scale(values []float64, start, end float64) scale {
	hidden := func(v float64) bool { return !a.shows(v) }
	ticks := slices.DeleteFunc(slices.Clone(a.Ticks), hidden)
	values = slices.DeleteFunc(slices.Concat(values, ticks), hidden)
	if !a.Log {
		values = append(values, 0)
	} else if len(values) == 0 {
		values = []float64{1}
	}
	low, high := slices.Min(values), slices.Max(values)
	if len(ticks) == 0 || low == high {
		if a.Log {
			ticks = logTicks(low, high)
		} else {
			ticks = linearTicks(low, high)
		}
		low, high = ticks[0], ticks[len(ticks)-1]
	}
	return scale{a, ticks, low, high, start, end}
}

func (s scale) at(v float64) float64 {
	share := (v - s.low) / (s.high - s.low)
	if s.Log {
		share = math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return s.start + share*(s.end-s.start)
}

// linearTicks steps by 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) (ticks []float64) {
	if high-low < 1/farthest {
		low, high = 0, 1
	}
	least := (high - low) / 7
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= least {
			step *= times
			break
		}
	}
	for i := math.Floor(low / step); i <= math.Ceil(high/step); i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

// logTicks are powers of ten, with 2 and 5 between them where the range is short.
func logTicks(low, high float64) []float64 {
	between := []float64{1}
	if high/low <= 100 {
		between = []float64{1, 2, 5}
	}
	var ticks []float64
	for power := int(math.Floor(math.Log10(low))) - 1; ; power++ {
		for _, times := range between {
			tick := times * math.Pow10(power)
			if tick <= low {
				ticks = ticks[:0]
			}
			if ticks = append(ticks, tick); tick >= high && len(ticks) > 1 {
				return ticks
			}
		}
	}
}
