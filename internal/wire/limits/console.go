package limits

import "fmt"

// ConsoleLine is the most bytes of a line for a server's console.
const ConsoleLine = 1000

// CheckLine refuses what a console would not take as one line.
func CheckLine(line string) error {
	if len(line) > ConsoleLine {
		return fmt.Errorf("takes %d bytes, and the limit is %d", len(line), ConsoleLine)
	}
	return checkRunes(line)
}
