// Package scripts links each Lua script, since Redis has no require, and keeps nothing from one call to the next.
//
// A script gets only the definitions that it can reach, and only the keys that those name. Making them all would
// cost a call more than its work does. So a constant is written where it is used, and any other is made at its first use.
package scripts

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

const fleetKeys, globalKeys = "lib.keys", "lib.global_keys"

// Script is what Redis runs.
type Script struct {
	Source string
	// Keys are the names of its KEYS. The first OwnKeys are those that its own file names.
	Keys    []string
	OwnKeys int
	// Global is set for a script that belongs to no fleet.
	Global bool
}

type linker struct {
	Script
	// linked has what stands in the script for each definition that it uses.
	linked map[*definition]string
	// deferred are those that the table D makes at their first use, under their position from 1.
	deferred []*definition
}

var (
	// A string, a field and a key in a table's constructor match too, so that no name is seen in them.
	use      = regexp.MustCompile(`require\("([\w.]+)"\)\.(\w+)|` + quoted + `|\.\.|[.:]\w+|[{,]\s*\w+ = |(\w+)(?:\.(\w+))?`)
	constant = regexp.MustCompile(`^(?:` + quoted + `|[\w.]+)$`)
)

// Link returns the script in lua/AREA/NAME.lua, given as "AREA/NAME". It panics when that or a name in it is missing.
func Link(name string) Script { return link(name).Script }

func link(name string) *linker {
	l := &linker{linked: map[*definition]string{}}
	main := load(strings.ReplaceAll(name, "/", "."))
	body := l.rewrite(main, main.source, math.MaxInt)
	l.OwnKeys = len(l.Keys)
	var values []string
	for i := 0; i < len(l.deferred); i++ {
		d := l.deferred[i]
		values = append(values, l.rewrite(d.module, d.value, d.position))
	}
	l.Source = "local D = {}\nsetmetatable(D, { __index = function(_, n)\nlocal value\n" + choose(values, 1) +
		"D[n] = value\nreturn value\nend })\n" + body
	return l
}

// choose returns the code that finds the nth value by halving. The first is number from.
func choose(values []string, from int) string {
	if len(values) == 1 {
		return "value = " + values[0] + "\n"
	}
	half := len(values) / 2
	return fmt.Sprintf("if n < %d then\n%selse\n%send\n", from+half, choose(values[:half], from), choose(values[half:], from+half))
}

// rewrite replaces each name of a definition in the text of a module's statement.
func (l *linker) rewrite(m *module, text string, position int) string {
	return use.ReplaceAllStringFunc(text, func(token string) string {
		found := use.FindStringSubmatch(token)
		name, member := found[3], found[4]
		switch local := m.defined[name]; {
		case found[1] != "":
			return l.memberOf(load(found[1]), found[2])
		case name == "":
			return token
		case name == m.table:
			return l.memberOf(m, member)
		case m.imports[name] != "" && (member != "" || m.imports[name] == fleetKeys):
			return l.memberOf(load(m.imports[name]), member)
		case local != nil && (local.position < position || local.position == position && strings.HasPrefix(local.value, "function")):
			return l.refer(local) + token[len(name):]
		}
		return token
	})
}

// memberOf returns what stands for a member of a module's table, or with "" for a copy of the table.
func (l *linker) memberOf(m *module, member string) string {
	if member == "" {
		fields := make([]string, len(m.members))
		for i, d := range m.members {
			fields[i] = d.member() + " = " + l.refer(d)
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	}
	d := m.defined[m.table+"."+member]
	if d == nil {
		panic(m.path + " has no member " + member)
	}
	return l.refer(d)
}

func (l *linker) refer(d *definition) string {
	if l.linked[d] != "" {
		return l.linked[d]
	}
	switch {
	case d.value == "KEY":
		l.Keys, l.Global = append(l.Keys, d.member()), l.Global || d.module.path == globalKeys
		l.linked[d] = fmt.Sprintf("KEYS[%d]", len(l.Keys))
	case constant.MatchString(d.value):
		l.linked[d] = l.rewrite(d.module, d.value, d.position)
	default:
		l.deferred = append(l.deferred, d)
		l.linked[d] = fmt.Sprintf("D[%d]", len(l.deferred))
	}
	return l.linked[d]
}

// FleetKeys names all keys of a fleet.
func FleetKeys() []string { return members(fleetKeys) }

// GlobalKeys names all keys that belong to no fleet.
func GlobalKeys() []string {
	return slices.Concat(members(globalKeys), []string{"kept", "kept_until", "audit"})
}

func members(path string) (names []string) {
	for _, d := range load(path).members {
		names = append(names, d.member())
	}
	return names
}
