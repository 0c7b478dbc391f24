package client

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

// longestLine is far more than an event with the largest result.
const longestLine = 4 << 20

// messages yields the data of each whole message of a stream of server-sent
// events. It passes over the id lines, since an event's data holds its id too.
func messages(stream io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, longestLine)
		var data []byte
		for lines.Scan() {
			if value, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(append(data, value...), '\n')
			} else if len(lines.Bytes()) == 0 && data != nil {
				if !yield(data, nil) {
					return
				}
				data = nil
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}
