package limits

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// resultNesting is what a beat leaves to a result.
const resultNesting = Nesting - 3

// CheckResult refuses the JSON of a result for which usher would refuse the end of its room.
func CheckResult(encoded []byte) error {
	if len(encoded) > Result {
		return fmt.Errorf("it takes %d bytes, and the limit is %d", len(encoded), Result)
	} else if nesting(encoded) > resultNesting {
		return fmt.Errorf("it is nested deeper than %d levels", resultNesting)
	}
	return nil
}

func nesting(encoded []byte) (deepest int) {
	tokens := json.NewDecoder(bytes.NewReader(encoded))
	tokens.UseNumber()
	for depth := 0; ; deepest = max(deepest, depth) {
		token, err := tokens.Token()
		if err != nil {
			return deepest
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
	}
}
