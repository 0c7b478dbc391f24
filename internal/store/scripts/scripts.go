// Package scripts links each Lua script, since Redis has no require. A script gets only the functions
// that it can reach, and only the keys that those name. As in Lua, a module runs when it is first required.
package scripts

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	fleetKeys, globalKeys = "lib.keys", "lib.global_keys"
	// whole stands for all members of a module.
	whole = "*"
)

// One function holds all modules, so that Redis spends nothing on those that a call does not require.
const loader = `local modules, define = {}
local function require(path)
local module = modules[path]
if not module then module = define(path) modules[path] = module end
return module
end
function define(path)
`

// Script is what Redis runs.
type Script struct {
	Source string
	// Keys are the names of its KEYS.
	Keys []string
	// Global is set for a script that belongs to no fleet.
	Global bool
}

// linker has the statements that are needed, by their module's path and their position in it.
type linker map[string]map[int]bool

// Link returns the script in lua/AREA/NAME.lua, given as "AREA/NAME". It panics when there is none.
func Link(name string) Script {
	main, needed := strings.ReplaceAll(name, "/", "."), linker{}
	needed.need(main, "")
	var out strings.Builder
	var keys []string
	write := func(path string) {
		for i, s := range load(path).statements {
			if !needed[path][i] {
				continue
			}
			if member, _, isKey := strings.Cut(s.text, " = KEY "); isKey {
				keys = append(keys, member[strings.IndexByte(member, '.')+1:])
				s.text = fmt.Sprintf("%s = KEYS[%d]\n", member, len(keys))
			}
			out.WriteString(s.text)
		}
	}
	out.WriteString(loader)
	for _, path := range slices.Sorted(maps.Keys(needed)) {
		if path != main {
			fmt.Fprintf(&out, "if path == %q then\n", path)
			write(path)
			out.WriteString("end\n")
		}
	}
	out.WriteString("end\n")
	write(main)
	return Script{out.String(), keys, needed[globalKeys] != nil}
}

// need takes the statements of a module that always run, and those that define a member.
func (l linker) need(path, member string) {
	m := load(path)
	if l[path] == nil {
		l[path] = map[int]bool{}
		l.takeAll(path, "")
	}
	l.takeAll(path, m.table+"."+member)
}

func (l linker) takeAll(path, name string) {
	for _, position := range load(path).defining[name] {
		l.take(path, position)
	}
}

// take takes a statement, and all that it uses.
func (l linker) take(path string, position int) {
	if l[path][position] {
		return
	}
	l[path][position] = true
	m := load(path)
	for _, name := range m.statements[position].uses {
		if inline, isInline := strings.CutPrefix(name, `require("`); isInline {
			other, member, _ := strings.Cut(inline, `").`)
			l.need(other, member)
			continue
		}
		local, member, hasMember := strings.Cut(name, ".")
		if other, isImport := m.imports[local]; isImport && hasMember {
			l.need(other, member)
		} else if isImport {
			l.need(other, whole)
		}
		l.takeAll(path, local)
		if hasMember {
			l.takeAll(path, name)
		} else if local != m.table {
			// A script may look its own table's members up by a name that it computes.
			l.takeAll(path, local+"."+whole)
		}
	}
}

// FleetKeys names all keys of a fleet.
func FleetKeys() []string { return members(fleetKeys) }

// GlobalKeys names all keys that belong to no fleet.
func GlobalKeys() []string { return append(members(globalKeys), "kept", "kept_until", "audit") }

func members(path string) (names []string) {
	m := load(path)
	for _, position := range m.defining[m.table+"."+whole] {
		names = append(names, strings.TrimPrefix(m.statements[position].defines[0], m.table+"."))
	}
	return names
}
