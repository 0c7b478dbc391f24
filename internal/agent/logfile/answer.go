package logfile

import (
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

// TailLines is how many lines [Tail] gives.
const TailLines = 20

// Answer fills in a chunk. It turns a Tail into an Offset, so that a wait starts from where the log was.
func Answer(dir string, ask *agentapi.LogAsk, chunk *agentapi.LogChunk) error {
	if lines := ask.Tail; lines != nil {
		ask.Tail, ask.Offset, chunk.Next = nil, 0, 0
		offset, err := TailOffset(dir, *lines)
		if err != nil {
			return err
		}
		ask.Offset = offset
	}
	data, next, more, err := Read(dir, ask.Offset, agentapi.LogChunkBytes)
	if err == nil {
		chunk.Data, chunk.Next, chunk.More = data, next, more
	}
	return err
}

// Tail returns the last lines of an ended process's log as valid UTF-8, or what of them can be read.
func Tail(dir string) string {
	offset, err := TailOffset(dir, TailLines)
	if err != nil {
		return ""
	}
	text := strings.ToValidUTF8(string(last(dir, offset, agentapi.LogTailBytes)), "\uFFFD")
	return strings.ToValidUTF8(text[max(len(text)-agentapi.LogTailBytes, 0):], "")
}

// Last returns as much of a log's end as usher keeps.
func Last(dir string) []byte { return last(dir, 0, agentapi.LastLogBytes) }

func last(dir string, from int64, most int) (text []byte) {
	if end, err := TailOffset(dir, 0); err == nil {
		from = max(from, end-int64(most))
	}
	for more := true; more && len(text) < most; {
		var data []byte
		data, from, more, _ = Read(dir, from, most-len(text)) // what cannot be read is left out
		text, more = append(text, data...), more && len(data) > 0
	}
	return text
}
