package hosting

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// longestLine is how much of a line is held back until its end comes.
const longestLine = 128 << 10

type chunks = func(context.Context) ([]byte, error)

// ShowLog opens a process's log, and returns [Log.Next] as the caller may have it: masked, and only while allowed returns no error.
func (h *Hosting) ShowLog(ctx context.Context, fleet store.Fleet, id string, query api.LogsQuery, allowed func() error) (func(context.Context) ([]byte, error), error) {
	log, err := h.OpenLog(ctx, fleet, id, query)
	if err != nil {
		return nil, err
	}
	next := log.Next
	if !h.store.Caller.SeesSecrets {
		next = wholeLines(next)
	}
	return func(ctx context.Context) ([]byte, error) {
		data, err := next(ctx)
		if err == nil {
			err = allowed()
		}
		if err != nil || len(data) == 0 {
			return nil, err
		}
		// The process may have been given another room since the last chunk.
		mask, err := h.Mask(ctx, fleet, id)
		if err != nil {
			return nil, err
		}
		return []byte(mask(string(data))), nil
	}, nil
}

// wholeLines ends each chunk with a line, so that no secret slips past the mask in two halves.
func wholeLines(next chunks) chunks {
	var held []byte
	return func(ctx context.Context) ([]byte, error) {
		data, err := next(ctx)
		data = append(held, data...)
		if held = nil; errors.Is(err, io.EOF) && len(data) > 0 {
			return data, nil
		}
		if end := bytes.LastIndexAny(data, "\r\n") + 1; len(data)-end < longestLine {
			data, held = data[:end], bytes.Clone(data[end:])
		}
		return data, err
	}
}
