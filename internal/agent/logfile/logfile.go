// Package logfile keeps the last 10 MiB of a process's output in its folder.
//
// The output is cut into numbered segments of one size, which are only appended to and removed,
// never renamed. So an offset names its segment, and a reader in another process needs no lock.
package logfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	segmentBytes = 1 << 20
	segmentsKept = 10

	// A segment's name is the prefix, the format's version, a dot and its number.
	prefix  = "log.v"
	version = "1"
)

func segmentPath(dir string, number int64) string {
	return filepath.Join(dir, prefix+version+"."+strconv.FormatInt(number, 10))
}

// segments returns the numbers of the segments in order, or [fs.ErrNotExist] if there are none.
func segments(dir string) ([]int64, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var numbers []int64
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		format, digits, _ := strings.Cut(rest, ".")
		number, err := strconv.ParseInt(digits, 10, 64)
		if !ours || err != nil {
			continue
		}
		if format != version {
			return nil, fmt.Errorf("the log in %s has format %s, and this usher knows only %s; upgrade usher", dir, format, version)
		}
		numbers = append(numbers, number)
	}
	if len(numbers) == 0 {
		return nil, fmt.Errorf("no log in %s: %w", dir, fs.ErrNotExist)
	}
	slices.Sort(numbers)
	return numbers, nil
}
