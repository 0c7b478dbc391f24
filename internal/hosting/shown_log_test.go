package hosting

import (
	"context"
	"io"
	"slices"
	"testing"
)

func TestChunksOfALogEndWithALine(t *testing.T) {
	written := []string{"one\nthe sec", "ret\nla", "st"}
	next := wholeLines(func(context.Context) ([]byte, error) {
		if len(written) == 0 {
			return nil, io.EOF
		}
		chunk := written[0]
		written = written[1:]
		return []byte(chunk), nil
	})
	var shown []string
	for chunk, err := next(t.Context()); err == nil; chunk, err = next(t.Context()) {
		shown = append(shown, string(chunk))
	}
	if want := []string{"one\n", "the secret\n", "", "last"}; !slices.Equal(shown, want) {
		t.Errorf("got %q, want %q", shown, want)
	}
}
