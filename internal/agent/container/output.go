package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// saveEvery is how many bytes are copied between saves of the cursor.
const saveEvery = 64 << 10

// cursor is a place in the engine's log of a container, and the same place in the process's log.
// What the process's log holds beyond Offset was copied after the last save, and is not copied again.
type cursor struct {
	Offset int64 `json:"offset"`
	// Streams are stdout and stderr. Times rise within each, but not across them.
	Streams [2]mark `json:"streams"`
}

// mark is the last entry copied: the Count-th to bear its time, which podman gives in whole seconds.
type mark struct {
	At    time.Time `json:"at"`
	Count int       `json:"count"`
}

func (m mark) next(at time.Time) mark {
	if at.Equal(m.At) {
		return mark{m.At, m.Count + 1}
	}
	return mark{at, 1}
}

func (m mark) after(o mark) bool { return m.At.After(o.At) || m.At.Equal(o.At) && m.Count > o.Count }

// since spares the engine sending what is long copied.
func (c cursor) since() string {
	if newest := max(c.Streams[0].At.Unix(), c.Streams[1].At.Unix()); newest > 0 {
		return strconv.FormatInt(newest-60, 10)
	}
	return ""
}

func logEnd(dir string) (int64, error) {
	end, err := logfile.TailOffset(dir, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	return end, err
}

// followOutput copies output as it comes, across the engine's restarts, until the context ends.
func (p *process) followOutput(ctx context.Context) {
	for retry := (wait.Backoff{}); ; {
		err := p.copyOutput(ctx, true)
		if !retry.Pause(ctx) {
			return
		}
		p.log.Debug().Err(err).Str("process", p.spec.ID).Msg("asking again for a container's output")
	}
}

// finishOutput copies the rest of an ended container's output. It fails only if the engine is away:
// a full disk or a damaged log must not hide an exit.
func (p *process) finishOutput(ctx context.Context) (err error) {
	var retry wait.Backoff
	for range 6 {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		err = p.copyOutput(call, false)
		cancel()
		if err == nil || !retry.Pause(ctx) {
			return err
		}
	}
	if _, away := p.inspect(ctx, p.id); away != nil {
		return away
	}
	p.log.Warn().Err(err).Str("process", p.spec.ID).Msg("the end of a container's output is lost")
	return nil
}

func (p *process) copyOutput(ctx context.Context, follow bool) error {
	from := p.record().Copied
	output, err := p.engine.ContainerLogs(ctx, p.id, client.ContainerLogsOptions{
		ShowStdout: true, ShowStderr: true, Timestamps: true, Follow: follow, Since: from.since(),
	})
	if err != nil {
		return err
	}
	defer output.Close()
	log, err := logfile.Open(p.spec.Dir)
	if err != nil {
		return err
	}
	defer log.Close()
	end, err := logEnd(p.spec.Dir)
	if err != nil {
		return err
	}
	from.Offset = min(from.Offset, end) // a power cut can take the log's end
	c := &copier{log: log, at: from, saved: from.Offset, end: end, save: func(at cursor) {
		p.update(func(rec *record) { rec.Copied = at })
	}}
	_, err = stdcopy.StdCopy(&stream{copier: c, mark: &c.at.Streams[0]}, &stream{copier: c, mark: &c.at.Streams[1]}, output)
	if c.at.Offset != c.saved {
		c.save(c.at)
	}
	return err
}

// copier appends one reading of the engine's log to the process's.
type copier struct {
	log io.Writer
	at  cursor
	// saved is the offset of the last save, and end is where the log ended before this reading.
	saved, end int64
	save       func(cursor)
}

// stream takes the entries of stdout or stderr, one to a Write.
type stream struct {
	*copier
	mark *mark
	seen mark
	// fresh is set from the first new entry on, so that a clock that is set back loses nothing.
	fresh bool
}

func (s *stream) Write(entry []byte) (int, error) {
	stamp, text, _ := bytes.Cut(entry, []byte(" "))
	at, err := time.Parse(time.RFC3339Nano, string(stamp))
	if err != nil {
		return 0, fmt.Errorf("an entry in the engine's log has no time: %w", err)
	}
	s.seen = s.seen.next(at)
	if s.fresh = s.fresh || s.seen.after(*s.mark); !s.fresh {
		return len(entry), nil
	}
	if held := max(s.end-s.at.Offset, 0); held < int64(len(text)) {
		if _, err := s.log.Write(text[held:]); err != nil {
			return 0, err
		}
	}
	*s.mark = s.seen
	s.at.Offset += int64(len(text))
	if s.at.Offset-s.saved >= saveEvery {
		s.saved = s.at.Offset
		s.save(s.at)
	}
	return len(entry), nil
}
