package container

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// tailBytes is how much of the log's end finds its place in the engine's.
const tailBytes = 4 << 10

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

// copyOutput appends what the engine's log has beyond the process's.
func (p *process) copyOutput(ctx context.Context, follow bool) error {
	end, err := logEnd(p.spec.Dir)
	if err != nil {
		return err
	}
	log, err := logfile.Open(p.spec.Dir)
	if err != nil {
		return err
	}
	defer log.Close()
	from, known := p.record().LogFrom, 0
	if end > from {
		var all bytes.Buffer
		tail, _, _, err := logfile.Read(p.spec.Dir, max(from, end-tailBytes), tailBytes)
		if err := errors.Join(err, p.readOutput(ctx, false, &all)); err != nil {
			return err
		}
		if known = placeOf(tail, all.Bytes(), int(end-from)); !follow {
			_, err = log.Write(all.Bytes()[known:])
			return err
		}
	}
	return p.readOutput(ctx, follow, &skipper{log, known})
}

// placeOf returns how much of the engine's log was copied: all bytes so far, unless the engine has dropped its oldest.
func placeOf(tail, all []byte, copied int) int {
	if copied <= len(all) && bytes.HasSuffix(all[:copied], tail) {
		return copied
	}
	for ; len(tail) > 0; _, tail, _ = bytes.Cut(tail, []byte("\n")) {
		if at := bytes.LastIndex(all, tail); at >= 0 {
			return at + len(tail)
		}
	}
	return 0
}

// readOutput gives the engine's log from its start, as the server wrote it.
func (p *process) readOutput(ctx context.Context, follow bool, to io.Writer) error {
	output, err := p.engine.ContainerLogs(ctx, p.id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Follow: follow})
	if err != nil {
		return err
	}
	defer output.Close()
	if p.record().Terminal {
		_, err = io.Copy(&fromTerminal{to: to}, output)
	} else {
		_, err = stdcopy.StdCopy(to, to, output)
	}
	return err
}

// skipper drops the first bytes.
type skipper struct {
	to   io.Writer
	left int
}

func (s *skipper) Write(text []byte) (int, error) {
	skipped := min(s.left, len(text))
	s.left -= skipped
	n, err := s.to.Write(text[skipped:])
	return skipped + n, err
}

// fromTerminal takes out the carriage return that a terminal puts before each line feed.
type fromTerminal struct {
	to io.Writer
	// held is a carriage return at the end of the last write.
	held []byte
}

func (t *fromTerminal) Write(text []byte) (int, error) {
	plain := bytes.ReplaceAll(append(t.held, text...), []byte("\r\n"), []byte("\n"))
	plain, ends := bytes.CutSuffix(plain, []byte("\r"))
	if t.held = nil; ends {
		t.held = []byte("\r")
	}
	_, err := t.to.Write(plain)
	return len(text), err
}
