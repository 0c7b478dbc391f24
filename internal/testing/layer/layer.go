// Package layer packs this machine's files for the images of tests.
package layer

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// Shell returns /bin/sh with its loader and libraries, as [Of] takes them.
func Shell() (map[string]string, error) {
	const shell = "/bin/sh"
	needs, err := exec.Command("ldd", shell).Output()
	if err != nil {
		return nil, fmt.Errorf("ldd %s: %w", shell, err)
	}
	files := map[string]string{shell: shell}
	for _, path := range regexp.MustCompile(`/\S+`).FindAllString(string(needs), -1) {
		files[path] = path
	}
	return files, nil
}

// Of returns a tar that has each of this machine's files at the path of its key.
func Of(files map[string]string) (_ []byte, err error) {
	contents := map[string][]byte{}
	for path, source := range files {
		if contents[strings.TrimPrefix(path, "/")], err = os.ReadFile(source); err != nil {
			return nil, err
		}
	}
	return Tar(contents), nil
}

// Tar makes every file executable.
func Tar(contents map[string][]byte) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for name, data := range contents {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data))}) // here and below, a buffer takes all
		_, _ = archive.Write(data)
	}
	_ = archive.Close()
	return packed.Bytes()
}
