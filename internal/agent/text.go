package agent

import (
	"bytes"
	"encoding/json"
	"strings"
)

// encode writes JSON that leaves the strings of a room's config as they were.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // every value is the agent's own, or was read from JSON
	return out.Bytes()
}

// firstBytes returns the start of a text as valid UTF-8 of at most n bytes.
func firstBytes(text string, n int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), n)], "")
}
