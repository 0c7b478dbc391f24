package scripts

import (
	"regexp"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/lua"
)

// module is a Lua file as its top-level statements. stylua starts each in the first column.
type module struct {
	statements []statement
	// table is the local name of what it returns, if that is a table of members.
	table string
	// imports has the path of each module that it keeps under a local name.
	imports map[string]string
	// defining has the position of each statement under what it defines, under "table.*" for a member,
	// and under "" if it defines nothing.
	defining map[string][]int
}

type statement struct {
	text string
	// defines has local names, or one "table.member". A statement that defines nothing always runs.
	defines []string
	// uses has each name, "name.member" and `require("path").member` in it.
	uses []string
}

var (
	comment      = regexp.MustCompile(`(?m)^\s*--.*\n|^\n`)
	continuation = regexp.MustCompile(`^(\s|end\b|else|[})])`)
	definition   = regexp.MustCompile(`^(?:local function (\w+)|function (\w+\.\w+)|(\w+\.\w+) =|local (\w+(?:, \w+)*))`)
	importLine   = regexp.MustCompile(`(?m)local (\w+) = require\("([\w.]+)"\)$`)
	returnsTable = regexp.MustCompile(`\nreturn (\w+)\n$`)
	// A string, a field and a key in a table's constructor match too, so that no name is seen in them.
	use = regexp.MustCompile(`(require\("[\w.]+"\)\.\w+)|"(?:[^"\\]|\\.)*"|\.\.|[.:]\w+|[{,]\s*\w+ = |(\w+(?:\.\w+)?)`)

	modules sync.Map
)

// load reads the module of a path, such as "rooms.lib.timers". It panics when there is none.
func load(path string) *module {
	if known, ok := modules.Load(path); ok {
		return known.(*module)
	}
	file, err := lua.Files.ReadFile(strings.ReplaceAll(path, ".", "/") + ".lua")
	if err != nil {
		panic(err)
	}
	source := comment.ReplaceAllString(strings.ReplaceAll(string(file), "\r\n", "\n"), "")
	m := &module{imports: map[string]string{}, defining: map[string][]int{}}
	if found := returnsTable.FindStringSubmatch(source); found != nil && strings.Contains(source, "local "+found[1]+" =") {
		m.table = found[1]
	}
	for _, found := range importLine.FindAllStringSubmatch(source, -1) {
		m.imports[found[1]] = found[2]
	}
	for line := range strings.Lines(source) {
		if !continuation.MatchString(line) {
			m.statements = append(m.statements, statement{})
		}
		m.statements[len(m.statements)-1].text += line
	}
	for i := range m.statements {
		s := &m.statements[i]
		s.read()
		names := s.defines
		if names == nil {
			names = []string{""}
		} else if table, _, isMember := strings.Cut(names[0], "."); isMember {
			names = []string{names[0], table + "." + whole}
		}
		for _, name := range names {
			m.defining[name] = append(m.defining[name], i)
		}
	}
	modules.Store(path, m)
	return m
}

func (s *statement) read() {
	rest := s.text
	if found := definition.FindStringSubmatch(s.text); found != nil {
		s.defines, rest = strings.Split(strings.Join(found[1:], ""), ", "), s.text[len(found[0]):]
	}
	for _, found := range use.FindAllStringSubmatch(importLine.ReplaceAllString(rest, ""), -1) {
		if name := found[1] + found[2]; name != "" {
			s.uses = append(s.uses, name)
		}
	}
}
