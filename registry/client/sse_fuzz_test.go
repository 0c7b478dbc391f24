package client

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzEventStreamGivesWholeMessagesWhereverItIsCut(f *testing.F) {
	for _, seed := range []string{`{"id":"1-0"}`, "a\nb\n\nc", "data: x\n\n: comment\r\n\r\ndata", ""} {
		for _, cut := range []uint16{0, 21, 35, 1000} {
			f.Add(seed, cut, cut%2 == 1)
		}
	}
	f.Fuzz(func(t *testing.T, text string, cut uint16, crlf bool) {
		read := func(stream string) (all []string) {
			for data, err := range messages(iotest.HalfReader(strings.NewReader(stream))) {
				if err != nil {
					t.Fatalf("%q: %v", stream, err)
				}
				all = append(all, string(data))
			}
			return all
		}
		if whole, part := read(text), read(text[:min(int(cut), len(text))]); !strings.Contains(text, "\r") &&
			(len(part) > len(whole) || !slices.Equal(part, whole[:len(part)])) {
			t.Fatalf("%q gives %q, and cut at %d it gives %q", text, whole, cut, part)
		}

		var stream string
		var want []string
		end := map[bool]string{false: "\n", true: "\r\n"}[crlf]
		for message := range strings.SplitSeq(strings.ReplaceAll(text, "\r", ""), "\n\n") {
			stream += ": alive" + end + end + "id: 1" + end + "data:" + strings.ReplaceAll(message, "\n", end+"data:") + end
			if len(stream) < int(cut) {
				want = append(want, message+"\n")
			}
			stream += end
		}
		if stream = stream[:min(int(cut), len(stream))]; !slices.Equal(read(stream), want) {
			t.Fatalf("%q gives %q, want %q", stream, read(stream), want)
		}
	})
}
