package scripts

import (
	"regexp"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/lua"
)

// module is a Lua file. One in a lib folder has only definitions at its top level, and returns its table.
type module struct {
	path string
	// source has no comments and no imports. stylua starts each top-level statement in the first column.
	source string
	// imports has the path of each module that it keeps under a local name.
	imports map[string]string
	// table is the local name of what it returns, and members are that table's, in order.
	table   string
	members []*definition
	// defined has each definition under its local name, or under "table.member".
	defined map[string]*definition
}

// definition is a name and the expression that it stands for.
type definition struct {
	module      *module
	name, value string
	// position is that of its statement. It sees the local names of earlier ones, and a function sees its own.
	position int
}

var (
	// A string matches too, so that no comment is seen in it.
	comment      = regexp.MustCompile(`(` + quoted + `)|[ ]*--.*`)
	importLine   = regexp.MustCompile(`(?m)^ *local (\w+) = require\("([\w.]+)"\)\n`)
	blankLine    = regexp.MustCompile(`(?m)^\n`)
	continuation = regexp.MustCompile(`^(\s|end\b|else|[})])`)
	function     = regexp.MustCompile(`^(?:local )?function ([\w.]+)`)
	assignment   = regexp.MustCompile(`(?s)^(?:local )?([\w., ]+) =\s(.*)`)
	nesting      = regexp.MustCompile(quoted + `|[(){},]|\b(?:function|if|do|end)\b`)
	returnsTable = regexp.MustCompile(`\nreturn (\w+)\n$`)

	modules sync.Map
)

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

// load reads the module of a path, such as "rooms.lib.timers". It panics when there is none, or it has another form.
func load(path string) *module {
	if known, ok := modules.Load(path); ok {
		return known.(*module)
	}
	file, err := lua.Files.ReadFile(strings.ReplaceAll(path, ".", "/") + ".lua")
	if err != nil {
		panic(err)
	}
	m := &module{path: path, imports: map[string]string{}, defined: map[string]*definition{}}
	source := comment.ReplaceAllString(strings.ReplaceAll(string(file), "\r\n", "\n"), "$1")
	for _, found := range importLine.FindAllStringSubmatch(source, -1) {
		m.imports[found[1]] = found[2]
	}
	m.source = blankLine.ReplaceAllString(importLine.ReplaceAllString(source, ""), "")
	if strings.Contains("."+path, ".lib.") {
		m.table = returnsTable.FindStringSubmatch(m.source)[1]
		for position, statement := range statements(returnsTable.ReplaceAllString(m.source, "")) {
			m.read(statement, position)
		}
	}
	known, _ := modules.LoadOrStore(path, m)
	return known.(*module)
}

func statements(source string) (all []string) {
	for line := range strings.Lines(source) {
		if !continuation.MatchString(line) {
			all = append(all, "")
		}
		all[len(all)-1] += line
	}
	return all
}

func (m *module) read(statement string, position int) {
	if found := function.FindStringSubmatch(statement); found != nil {
		m.define(found[1], "function"+statement[len(found[0]):], position)
		return
	}
	found := assignment.FindStringSubmatch(statement)
	if found == nil || len(list(found[1])) != len(list(found[2])) {
		panic(m.path + " has a statement that does not give each name a value: " + statement)
	}
	values := list(found[2])
	for i, name := range list(found[1]) {
		if name != m.table {
			m.define(name, values[i], position)
			continue
		}
		for _, field := range list(values[i][1 : len(values[i])-1]) {
			m.read(m.table+"."+field, position)
		}
	}
}

func (m *module) define(name, value string, position int) {
	d := &definition{m, name, strings.TrimSpace(value), position}
	if m.defined[name] = d; strings.HasPrefix(name, m.table+".") {
		m.members = append(m.members, d)
	}
}

// member returns the name that a definition has in its module's table.
func (d *definition) member() string { return strings.TrimPrefix(d.name, d.module.table+".") }

// list splits text at the commas that are outside all brackets, blocks and strings.
func list(text string) (items []string) {
	depth, from := 0, 0
	add := func(item string) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	for _, at := range nesting.FindAllStringIndex(text, -1) {
		switch token := text[at[0]:at[1]]; {
		case token == "," && depth == 0:
			add(text[from:at[0]])
			from = at[1]
		case token == ")", token == "}", token == "end":
			depth--
		case token != "," && token[0] != '"' && token[0] != '\'':
			depth++
		}
	}
	add(text[from:])
	return items
}
