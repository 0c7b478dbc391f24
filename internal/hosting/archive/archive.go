// Package archive checks, unpacks and packs builds, which are tar or tar.gz.
// One set of rules serves all three, so what a front end takes, an agent can unpack.
package archive

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Error says what is wrong with an archive, as opposed to the reading of it or the disk.
type Error string

func (e Error) Error() string { return string(e) }

func invalid(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// IsID reports whether text is a build's id: the SHA-256 of its archive in lower-case hex.
func IsID(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// Check reads r to its end, unless it finds first that [Unpack] would refuse it.
func Check(r io.Reader) error {
	_, err := walk(r, func(entry, io.Reader) error { return nil })
	return err
}

// walk visits each entry that keeps the rules. Where links lead is sure only once it has returned.
func walk(r io.Reader, visit func(entry, io.Reader) error) (*tree, error) {
	in := &source{Reader: r}
	stream, err := decompress(in)
	if err != nil {
		return nil, in.blame(err)
	}
	files, t := tar.NewReader(stream), newTree()
	content := &source{Reader: files}
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, in.blame(err)
		}
		e, err := t.add(header)
		if err == nil {
			err = visit(e, content)
		}
		if content.err != nil {
			return nil, in.blame(content.err)
		}
		if err != nil {
			return nil, err
		}
	}
	// gzip's checksum comes after the end of the tar, and padding after that.
	for _, rest := range []io.Reader{stream, in} {
		if n, err := io.Copy(io.Discard, io.LimitReader(rest, maxPadding+1)); err != nil || in.err != nil {
			return nil, in.blame(err)
		} else if n > maxPadding {
			return nil, invalid("the archive goes on for more than %d MiB after its end; pack it again", maxPadding>>20)
		}
	}
	return t, t.finish()
}

// source remembers why a reader failed, which those who read through it may not pass on.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// blame returns the source's own error if it had one, and otherwise holds err against the archive.
func (s *source) blame(err error) error {
	switch {
	case s.err != nil:
		return s.err
	case errors.As(err, new(Error)):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return invalid("the archive is cut short; pack it again")
	}
	return invalid("the archive is damaged (%v); pack it again", err)
}
