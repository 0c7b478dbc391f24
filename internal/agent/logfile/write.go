package logfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

type writer struct {
	dir string

	mu           sync.Mutex
	file         *os.File
	number, size int64
}

// Open appends to the log in dir, making both if need be. A log has one writer at a time,
// which is safe for concurrent use.
func Open(dir string) (io.WriteCloser, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	var last int64
	if numbers, err := segments(dir); err == nil {
		last = numbers[len(numbers)-1]
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	w := &writer{dir: dir}
	if err := w.turnTo(last); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) Write(p []byte) (written int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return 0, fs.ErrClosed
	}
	for written < len(p) {
		if w.size >= segmentBytes {
			if err := w.turnTo(w.number + 1); err != nil {
				return written, err
			}
		}
		n, err := w.file.Write(p[written:min(len(p), written+int(segmentBytes-w.size))])
		written += n
		w.size += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// turnTo makes a segment the one that is written. After an error the writer is as it was.
func (w *writer) turnTo(number int64) error {
	// Where a reader's open file cannot be removed, the next turn catches up.
	numbers, _ := segments(w.dir)
	for _, old := range numbers {
		if old <= number-segmentsKept {
			_ = os.Remove(segmentPath(w.dir, old))
		}
	}
	file, err := os.OpenFile(segmentPath(w.dir, number), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	if w.file != nil {
		_ = w.file.Close() // every write to it has been answered
	}
	w.file, w.number, w.size = file, number, info.Size()
	return nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	file := w.file
	if file == nil {
		return nil
	}
	w.file = nil
	return file.Close()
}
