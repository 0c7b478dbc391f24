package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

const (
	blockSize  = 512
	bufferSize = 64 << 10
	maxPadding = 64 << 20
	gzipMagic  = "\x1f\x8b"
	howToPack  = "give the folder or the program to usher deploy, or pack it with tar -czf build.tar.gz -C FOLDER ."
)

// decompress returns the tar in a stream.
func decompress(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, bufferSize)
	if startsWith(in, gzipMagic) {
		z, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		// Headers and padding belong to no file, and must not inflate without end either.
		in = bufio.NewReaderSize(&inflater{z: z, from: in, left: limits.Unpacked + 1<<30}, bufferSize)
	}
	head, err := in.Peek(blockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return in, checkHead(head)
}

func startsWith(in *bufio.Reader, magic string) bool {
	head, _ := in.Peek(len(magic))
	return string(head) == magic
}

func checkHead(head []byte) error {
	if len(head) == 0 {
		return invalid("the archive is empty; %s", howToPack)
	}
	if _, err := tar.NewReader(bytes.NewReader(head)).Next(); len(head) == blockSize && !errors.Is(err, tar.ErrHeader) {
		return nil
	}
	return invalid("this is not a tar or tar.gz; if it is another kind of archive, unpack it, and %s", howToPack)
}

// CheckFormat reads only the start of r, and says why it is not a tar or tar.gz.
func CheckFormat(r io.Reader) error {
	in := &source{Reader: r}
	if _, err := decompress(in); err != nil {
		return in.blame(err)
	}
	return nil
}

// inflater reads gzip members up to a size. Unlike gzip's own reader, it takes
// the padding that BSD tar writes after the last member.
type inflater struct {
	z    *gzip.Reader
	from *bufio.Reader
	left int64
}

func (f *inflater) Read(p []byte) (int, error) {
	for {
		f.z.Multistream(false)
		n, err := f.z.Read(p)
		if f.left -= int64(n); f.left < 0 {
			return 0, errTooLarge
		}
		if errors.Is(err, io.EOF) && startsWith(f.from, gzipMagic) {
			err = f.z.Reset(f.from)
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}
