package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// steers says whether a character can command a terminal, break a line or reorder the text around it.
func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable spells out such characters as JSON does, so JSON on one line keeps its meaning.
// Bytes that are not UTF-8 become U+FFFD.
func printable(text string) string { return printableBut("", text) }

func printableBut(kept, text string) string {
	var out strings.Builder
	for _, r := range text {
		if steers(r) && !strings.ContainsRune(kept, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printableLines is [printable] for text whose lines and indents are usher's own.
func printableLines(text string) string {
	return printableBut("\n", strings.ReplaceAll(text, "\t", "  "))
}

// copyPrintable is [printable] for a stream that keeps its lines and tabs. It holds back
// only what it cannot judge yet: part of a character, or a CR that may begin a CRLF.
func copyPrintable(to io.Writer, from io.Reader) error {
	pieces := bufio.NewScanner(from)
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n := 0
		for n < len(data) && (atEOF || utf8.FullRune(data[n:]) && string(data[n:]) != "\r") {
			_, size := utf8.DecodeRune(data[n:])
			n += size
		}
		if n == 0 {
			return 0, nil, nil
		}
		return n, data[:n], nil
	})
	for pieces.Scan() {
		if _, err := io.WriteString(to, printableBut("\n\t", strings.ReplaceAll(pieces.Text(), "\r\n", "\n"))); err != nil {
			return err
		}
	}
	return pieces.Err()
}
