package logfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Read returns up to most bytes from an offset, which counts from the first byte ever written.
// Where those bytes are gone it starts at the oldest that is kept: data always ends at next.
// more says that the log goes on after next. With no log, the error is [fs.ErrNotExist].
func Read(dir string, offset int64, most int) (data []byte, next int64, more bool, err error) {
	start, end, err := extent(dir)
	if err != nil {
		return nil, offset, false, err
	}
	next = min(max(offset, start), end)
	for next < end && len(data) < most {
		segmentEnd := (next/segmentBytes + 1) * segmentBytes
		part, err := readPart(dir, next, min(end-next, segmentEnd-next, int64(most-len(data))))
		if err != nil {
			return nil, offset, false, err
		}
		switch {
		case len(part) > 0:
			data = append(data, part...)
			next += int64(len(part))
		case len(data) > 0:
			return data, next, true, nil // a gap must not hide inside data
		default:
			next = min(segmentEnd, end)
		}
	}
	return data, next, next < end, nil
}

// TailOffset returns the offset at which the last lines begin. An unfinished line counts as one.
func TailOffset(dir string, lines int) (int64, error) {
	const step = 64 << 10 // divides a segment
	start, end, err := extent(dir)
	if err != nil || lines <= 0 {
		return end, err
	}
	// The last byte begins no line, even if it is a line break.
	for to := end - 1; to > start; {
		from := (to - 1) / step * step
		part, err := readPart(dir, from, to-from)
		if err != nil {
			return 0, err
		}
		for i := len(part) - 1; i >= 0; i-- {
			if part[i] == '\n' {
				if lines--; lines == 0 {
					return from + int64(i) + 1, nil
				}
			}
		}
		to = from
	}
	return start, nil
}

// extent returns the offsets between which the log is kept.
func extent(dir string) (start, end int64, err error) {
	// A fast writer can remove even the newest segment between the listing and the look at it.
	for range 10 {
		var numbers []int64
		if numbers, err = segments(dir); err != nil {
			break
		}
		last := numbers[len(numbers)-1]
		var info fs.FileInfo
		if info, err = os.Stat(segmentPath(dir, last)); err == nil {
			return numbers[0] * segmentBytes, last*segmentBytes + info.Size(), nil
		}
	}
	return 0, 0, err
}

// readPart reads within one segment, and returns nothing if that has been removed.
func readPart(dir string, offset, size int64) ([]byte, error) {
	file, err := os.Open(segmentPath(dir, offset/segmentBytes))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	part := make([]byte, size)
	n, err := file.ReadAt(part, offset%segmentBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return part[:n], err
}
