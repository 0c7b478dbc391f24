package container

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// packContext sends a build that has a Dockerfile. Docker leaves .dockerignore to its client.
func packContext(w io.Writer, dir string) error {
	text, err := os.ReadFile(path.Join(dir, ".dockerignore"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	patterns, err := ignorefile.ReadAll(strings.NewReader(string(text)))
	if err != nil {
		return fmt.Errorf(".dockerignore: %w", err)
	}
	ignored, err := patternmatcher.New(append(patterns, "!Dockerfile", "!.dockerignore"))
	if err != nil {
		return fmt.Errorf(".dockerignore: %w", err)
	}
	archive := tar.NewWriter(w)
	if err := addTree(archive, dir, "", ignored, 0); err != nil {
		return err
	}
	return archive.Close()
}

// packFiles sends a build with a Dockerfile that puts it on an image.
func packFiles(w io.Writer, dir, from string) error {
	dockerfile := fmt.Sprintf("FROM %s\nCOPY root/ /\nWORKDIR %s\nENV HOME=%[2]s TMPDIR=/tmp\n", from, buildMount)
	archive := tar.NewWriter(w)
	if err := archive.WriteHeader(&tar.Header{Name: "Dockerfile", Mode: 0o644, Size: int64(len(dockerfile))}); err != nil {
		return err
	}
	if _, err := io.WriteString(archive, dockerfile); err != nil {
		return err
	}
	// A server expects a /tmp, which the empty image lacks.
	if from == "scratch" {
		if err := archive.WriteHeader(&tar.Header{Name: "root/tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}); err != nil {
			return err
		}
	}
	if err := addTree(archive, dir, "root"+buildMount, new(patternmatcher.PatternMatcher), writableByAll); err != nil {
		return err
	}
	return archive.Close()
}

// writableByAll lets any user of the image change a file.
const writableByAll = 0o222

// addTree adds a folder under a prefix. Links stay links, and all is root's and readable, with more bits of its mode.
func addTree(archive *tar.Writer, dir, prefix string, ignored *patternmatcher.PatternMatcher, more int64) error {
	files := os.DirFS(dir)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." && prefix == "" {
			return err
		}
		if skip, err := ignored.MatchesOrParentMatches(name); skip || err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(prefix, name), Mode: 0o755 | more, ModTime: info.ModTime()}
		switch {
		case info.IsDir():
			header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
			return archive.WriteHeader(header)
		case info.Mode()&fs.ModeSymlink != 0:
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = fs.ReadLink(files, name); err != nil {
				return err
			}
			return archive.WriteHeader(header)
		case info.Mode()&0o111 == 0:
			header.Mode = 0o644 | more
		}
		header.Size = info.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(archive, file)
		return err
	})
}
