package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/usher-rooms/usher/internal/agent/program"
)

// File is a file or a link of a build.
type File struct {
	program.File
	// Marked says that it was packed as executable.
	Marked, Link bool
}

// sniff leaves the content unread. What cannot be read fails when it is copied.
func sniff(content *bufio.Reader) program.File {
	head, _ := content.Peek(program.HeadSize)
	return program.Sniff(head)
}

func buffer(content io.Reader) *bufio.Reader { return bufio.NewReaderSize(content, program.HeadSize) }

// Files is [Check] that returns what an archive has, by path.
func Files(r io.Reader) (map[string]File, error) {
	files := map[string]File{}
	t, err := walk(r, func(e entry, content io.Reader) error {
		if e.kind == tar.TypeLink {
			files[e.path] = files[e.target]
		} else if e.isFile() {
			files[e.path] = File{File: sniff(buffer(content)), Marked: e.executable}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for name := range t.links {
		files[name] = File{Link: true}
	}
	return files, nil
}

// Files returns what [Files] would of their archive.
func (c *Contents) Files() (map[string]File, error) {
	files := map[string]File{}
	for _, it := range c.items {
		switch h := it.header; h.Typeflag {
		case tar.TypeSymlink:
			files[h.Name] = File{Link: true}
		case tar.TypeReg:
			file, err := os.Open(it.file)
			if err != nil {
				return nil, err
			}
			files[h.Name] = File{File: sniff(buffer(file)), Marked: h.Mode == executableMode}
			file.Close()
		}
	}
	return files, nil
}

var errEnough = errors.New("all that was wanted has been read")

// ReadFiles returns those of some files that an archive has, each cut off after most bytes.
func ReadFiles(r io.Reader, names []string, most int64) (map[string][]byte, error) {
	files := map[string][]byte{}
	_, err := walk(r, func(e entry, content io.Reader) (err error) {
		if e.kind == tar.TypeReg && slices.Contains(names, e.path) {
			if files[e.path], err = io.ReadAll(io.LimitReader(content, most)); err == nil && len(files) == len(names) {
				return errEnough
			}
		}
		return err
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return files, err
}
