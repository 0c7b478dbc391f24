package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/moby/patternmatcher"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IgnoreFile lies at the top of a folder, and has patterns as .gitignore does.
const IgnoreFile = ".usherignore"

// usualIgnored come before the file's own patterns, which can so take them back.
var usualIgnored = []string{".git", ".hg", ".svn", ".env", ".env.*", ".DS_Store", "._*", "__MACOSX", "/" + IgnoreFile, "/usher.yaml"}

type ignored struct {
	*patternmatcher.PatternMatcher
	// reopened has the patterns that take a path back which may lie within an ignored folder.
	reopened []string
}

func readIgnored(dir string) (ig ignored, err error) {
	text, err := os.ReadFile(filepath.Join(dir, IgnoreFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return ig, err
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // what is not valid is replaced
	var patterns []string
	for _, line := range slices.Concat(usualIgnored, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })) {
		pattern, negated := strings.CutPrefix(strings.TrimSuffix(strings.TrimSpace(line), "/"), "!")
		switch {
		case pattern == "" || pattern[0] == '#':
			continue
		case strings.Contains(pattern, `\`):
			return ig, fmt.Errorf("%s: %q has a backslash; write paths with /", IgnoreFile, line)
		case !strings.Contains(pattern, "/"):
			pattern = "**/" + pattern
		}
		if pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"); negated {
			ig.reopened, pattern = append(ig.reopened, pattern), "!"+pattern
		}
		patterns = append(patterns, pattern)
	}
	if ig.PatternMatcher, err = patternmatcher.New(patterns); err != nil {
		return ig, fmt.Errorf("%s: %w", IgnoreFile, err)
	}
	return ig, nil
}

// leaves reports whether an entry is left out, and notes that. For a folder that need not be read, its error is [fs.SkipDir].
func (ig ignored) leaves(name string, c *Contents) (bool, error) {
	matches, err := ig.MatchesOrParentMatches(strings.TrimSuffix(name, "/"))
	if err != nil || !matches {
		return false, err
	}
	isDir := strings.HasSuffix(name, "/")
	if isDir && slices.ContainsFunc(ig.reopened, func(pattern string) bool { return strings.HasPrefix(pattern, name) }) {
		return false, nil
	}
	if c.LeftOut = append(c.LeftOut, name); isDir {
		return true, fs.SkipDir
	}
	return true, nil
}
