package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// Contents lists what is to be packed.
type Contents struct {
	// Size is that of the files together.
	Size int64
	// LeftOut has the files and folders that were ignored.
	LeftOut []string
	items   []item
}

type item struct {
	file   string
	header *tar.Header
}

// List lists a folder's contents, less what is ignored, or one program. It refuses what [Check] would.
func List(source string) (*Contents, error) {
	top, err := filepath.EvalSymlinks(source)
	if err != nil {
		return nil, err
	}
	ignored, err := readIgnored(top)
	if err != nil {
		return nil, err
	}
	c, t := new(Contents), newTree()
	err = filepath.WalkDir(top, func(file string, found fs.DirEntry, err error) error {
		if err != nil || file == top && found.IsDir() {
			return err
		}
		header, err := headerOf(top, file, found)
		if err != nil {
			return err
		}
		if file == top {
			header.Name, header.Mode = filepath.Base(source), executableMode
		} else if leaves, err := ignored.leaves(header.Name, c); leaves || err != nil {
			return err
		}
		c.items = append(c.items, item{file, header})
		_, err = t.add(header)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.Size = t.size
	return c, t.finish()
}

// headerOf leaves out times and owners, so that the same files always make the same build.
func headerOf(top, file string, found fs.DirEntry) (*tar.Header, error) {
	info, err := found.Info()
	if err != nil {
		return nil, err
	}
	name, err := filepath.Rel(top, file)
	h := &tar.Header{Name: filepath.ToSlash(name), Mode: executableMode}
	switch info.Mode().Type() {
	case 0:
		h.Typeflag, h.Size, h.Mode = tar.TypeReg, info.Size(), int64(modeOf(info.Mode()&0o111 != 0))
	case fs.ModeDir:
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
	case fs.ModeSymlink:
		name, err = os.Readlink(file)
		h.Typeflag, h.Linkname = tar.TypeSymlink, filepath.ToSlash(name)
	default:
		h.Typeflag = tar.TypeFifo // which the rules refuse
	}
	return h, err
}

// Pack writes a tar.gz to w. It copies the files' bytes to progress as it reads them.
func (c *Contents) Pack(w, progress io.Writer) error {
	buffered := bufio.NewWriterSize(w, bufferSize)
	z := gzip.NewWriter(buffered)
	files := tar.NewWriter(z)
	for _, it := range c.items {
		if err := files.WriteHeader(it.header); err != nil {
			return err
		}
		if it.header.Typeflag != tar.TypeReg {
			continue
		}
		if err := it.copyTo(io.MultiWriter(files, progress)); err != nil {
			return err
		}
	}
	return errors.Join(files.Close(), z.Close(), buffered.Flush())
}

func (it item) copyTo(w io.Writer) error {
	file, err := os.Open(it.file)
	if err != nil {
		return err
	}
	defer file.Close()
	n, err := io.Copy(w, file)
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && n != it.header.Size {
		return fmt.Errorf("%q changed while it was packed; try again when nothing writes to it", it.file)
	}
	return err
}
