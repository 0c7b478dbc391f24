package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
)

func (t target) folder(version string) string {
	return fmt.Sprintf("usher_%s_%s_%s", version, t.os, t.arch)
}

func (t target) extension() string {
	if t.os == "windows" {
		return ".zip"
	}
	return ".tar.gz"
}

// archive returns the release as a zip for Windows, and else as a tar.gz. Its files lie in one folder of its name.
func (r *release) archive() (name string, data []byte, err error) {
	var out bytes.Buffer
	folder := r.folder(r.version)
	if r.extension() == ".zip" {
		zipped := zip.NewWriter(&out)
		err = r.eachFile(folder, func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: r.at}
			header.SetMode(mode)
			return zipped.CreateHeader(header)
		})
		err = errors.Join(err, zipped.Close())
		return folder + r.extension(), out.Bytes(), err
	}
	packed := gzip.NewWriter(&out)
	tarred := tar.NewWriter(packed)
	err = r.eachFile(folder, func(name string, mode fs.FileMode, size int) (io.Writer, error) {
		return tarred, tarred.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(size), ModTime: r.at})
	})
	err = errors.Join(err, tarred.Close(), packed.Close())
	return folder + r.extension(), out.Bytes(), err
}

// eachFile writes each file to what begin returns for it.
func (r *release) eachFile(folder string, begin func(name string, mode fs.FileMode, size int) (io.Writer, error)) error {
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		mode := fs.FileMode(0o644)
		if name == r.binary() {
			mode = 0o755
		}
		w, err := begin(folder+"/"+name, mode, len(r.files[name]))
		if err == nil {
			_, err = w.Write(r.files[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
