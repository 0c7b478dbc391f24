// Package backup writes what beats cannot rebuild to a file, and takes such a file into a store.
//
// A file is the line "usher backup VERSION", entries, an entry with no values, and the SHA-256 of all
// before it. An entry is a number of values, and each value's length and bytes; numbers are varints.
// Its first value is its kind (kinds.go). The bytes of a build follow the entry that announces it.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	magic = "usher backup "
	// format is the version of the file. Records are as the store holds them, so it rises with lua/lib/format.lua.
	format = 2

	mostValues     = 64
	mostEntryBytes = 32 << 20
	bufferBytes    = 64 << 10
)

// entry is a kind and its values.
type entry []string

// writer's errors stay, so a caller need look only at some.
type writer struct {
	*bufio.Writer
	sum hash.Hash
}

func newWriter(out io.Writer) *writer {
	w := &writer{sum: sha256.New()}
	w.Writer = bufio.NewWriterSize(io.MultiWriter(out, w.sum), bufferBytes)
	fmt.Fprintf(w, "%s%d\n", magic, format)
	return w
}

func (w *writer) entry(values ...string) error {
	_, err := w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(values))))
	for _, value := range values {
		_, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(value))))
		_, err = w.WriteString(value)
	}
	return err
}

// finish writes the trailer, without which the file is not whole.
func (w *writer) finish() error {
	_, _ = w.entry(), w.Flush()
	_, _ = w.Write(w.sum.Sum(nil))
	return w.Flush()
}

var errCutOff = api.ErrInvalidRequest.Errorf("the backup is cut off")

func damaged(format string, args ...any) error {
	return api.ErrInvalidRequest.Errorf("the backup is damaged: "+format, args...)
}

// reader hashes what it hands out, and takes an early end for a cut.
type reader struct {
	in  *bufio.Reader
	sum hash.Hash
	one [1]byte
	// failed is why the input gave out.
	failed error
}

func newReader(in io.Reader) (*reader, error) {
	r := &reader{in: bufio.NewReaderSize(in, bufferBytes), sum: sha256.New()}
	start, err := r.in.Peek(len(magic) + 10)
	line, _, whole := strings.Cut(string(start), "\n")
	digits, ours := strings.CutPrefix(line, magic)
	version, _ := strconv.Atoi(digits)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case err != nil && !whole && line != "" && (ours || strings.HasPrefix(magic, line)):
		return nil, errCutOff
	case !ours || !whole || version < 1:
		return nil, api.ErrInvalidRequest.Errorf("this is not a file that usher export wrote")
	case version > format:
		return nil, api.ErrInvalidRequest.Errorf("the backup has format %d, and this usher knows up to %d; use a later usher", version, format)
	}
	_, err = io.CopyN(io.Discard, r, int64(len(line)+1))
	return r, err
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) {
		err = errCutOff
	}
	if err != nil {
		r.failed = err
	}
	return n, err
}

func (r *reader) ReadByte() (byte, error) {
	_, err := io.ReadFull(r, r.one[:])
	return r.one[0], err
}

func (r *reader) number(most int) (int, error) {
	n, err := binary.ReadUvarint(r)
	if r.failed != nil {
		return 0, r.failed
	} else if err != nil || n > uint64(most) {
		return 0, damaged("an entry is larger than any can be")
	}
	return int(n), nil
}

// next returns an entry, which is empty at the trailer.
func (r *reader) next() (entry, error) {
	count, err := r.number(mostValues)
	e, left := make(entry, count), mostEntryBytes
	for i := 0; i < count && err == nil; i++ {
		var size int
		if size, err = r.number(left); err == nil {
			e[i], err = r.text(size)
		}
		left -= size
	}
	return e, err
}

// text takes memory only as the bytes come, whatever size was stated.
func (r *reader) text(size int) (string, error) {
	var text strings.Builder
	for text.Len() < size {
		chunk := make([]byte, min(size-text.Len(), bufferBytes))
		if _, err := io.ReadFull(r, chunk); err != nil {
			return "", err
		}
		text.Write(chunk)
	}
	return text.String(), nil
}

// finish reads the checksum, which must be right and the last of the file.
func (r *reader) finish() (checksum string, err error) {
	want := r.sum.Sum(nil)
	rest, err := io.ReadAll(io.LimitReader(r.in, sha256.Size+1))
	switch {
	case err != nil:
		return "", err
	case len(rest) < sha256.Size:
		return "", errCutOff
	case !bytes.Equal(rest[:sha256.Size], want):
		return "", damaged("its checksum is wrong")
	case len(rest) > sha256.Size:
		return "", damaged("there is more after its end")
	}
	return hex.EncodeToString(want), nil
}
