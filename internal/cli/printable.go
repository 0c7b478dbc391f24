package cli

import (
	"fmt"
	"strings"
	"unicode"
)

// steers says whether a character can command a terminal, break a line or reorder the text around it.
func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable spells out such characters as JSON does, so JSON on one line keeps its meaning.
// Bytes that are not UTF-8 become U+FFFD.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if steers(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printableLines is [printable] for text whose lines and indents are usher's own.
func printableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "  "), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}
