package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const top = "../.."

// pages returns the manual's files, from the top of the repository.
func pages() []string {
	names := []string{"README.md"}
	found, _ := filepath.Glob(top + "/docs/*.md")
	for _, path := range found {
		names = append(names, "docs/"+filepath.Base(path))
	}
	return names
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(top, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// all returns the first group of each match.
func all(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func prose(text string) string { return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "") }

// anchors are the headings as GitHub names them.
func anchors(text string) (names []string) {
	for _, heading := range all(`(?m)^#+ (.*)`, prose(text)) {
		names = append(names, strings.ReplaceAll(regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkLeadsSomewhereAndTheReadmeToEveryPage(t *testing.T) {
	for _, page := range pages() {
		for _, link := range all(`\]\(([^)\s]+)\)`, prose(read(t, page))) {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(filepath.Join(top, target)); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
		if page != "README.md" && !strings.Contains(read(t, "README.md"), "("+page+")") {
			t.Errorf("the README does not lead to %s", page)
		}
	}
}

// A test of internal/cli holds docs/flags.md to --help.
func TestEveryFlagAndMakeTargetThatIsNamedExists(t *testing.T) {
	const flag = `--([a-z][a-z-]*[a-z])\b[^-]`
	flags := slices.Concat(
		all(flag, strings.Join(all("(?m)^\\| (`.*?`)", read(t, "docs/flags.md")), " ")),
		all(`flags?\.\w+Var\(&[\w.]+, "([a-z-]+)"`, read(t, "internal/cli/demo/examplegame/main.go")+read(t, "cmd/examplematchmaker/main.go")),
		[]string{"help", "format", "pid", "no-hooks"}, // two of the container engines', and one of Helm's
	)
	targets := all(`(?m)^([a-z0-9-]+):.*## `, read(t, "Makefile"))
	for _, page := range pages() {
		text := read(t, page)
		for _, name := range all(flag, strings.Join(all("(`[^`]+`)", prose(text)), " ")) {
			if !slices.Contains(flags, name) {
				t.Errorf("%s names --%s, which no command has", page, name)
			}
		}
		for _, name := range slices.Concat(all("`make ([a-z0-9-]+)", text), all(`(?m)^make ([a-z0-9-]+)`, strings.Join(commands(text), "\n"))) {
			if !slices.Contains(targets, name) {
				t.Errorf("%s names make %s, which is no target", page, name)
			}
		}
	}
}

// commands returns a page's blocks of shell commands.
func commands(text string) []string { return all("(?s)```sh\n(.*?) *```", text) }
