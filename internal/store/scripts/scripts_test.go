package scripts

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/lua"
)

func operations() (names []string) {
	for _, file := range must.Get(fs.Glob(lua.Files, "*/*.lua")) {
		if !strings.HasPrefix(file, "lib/") {
			names = append(names, strings.TrimSuffix(file, ".lua"))
		}
	}
	return names
}

func TestScriptGetsOnlyTheKeysAndFunctionsThatItReaches(t *testing.T) {
	script := Link("rooms/count_rooms")
	if !slices.Equal(script.Keys, []string{"meta", "instances"}) {
		t.Errorf("its keys are %v", script.Keys)
	}
	if !strings.Contains(script.Source, "function meta.number") || strings.Contains(script.Source, "function meta.commit") {
		t.Errorf("its source is:\n%s", script.Source)
	}
}

func TestScriptNamesTheKeysOfAFleetOrTheGlobalOnes(t *testing.T) {
	for _, name := range operations() {
		script, known := Link(name), FleetKeys()
		if script.Global {
			known = GlobalKeys()
		}
		for _, key := range script.Keys {
			if !slices.Contains(known, key) {
				t.Errorf("%s names %s, which is none of %v", name, key, known)
			}
		}
	}
}

// Lua would find a misspelt member only when a call came to it.
func TestEveryMemberThatIsUsedIsDefinedAndEveryOneDefinedIsUsed(t *testing.T) {
	needed := linker{}
	for _, name := range operations() {
		needed.need(strings.ReplaceAll(name, "/", "."), "")
	}
	for path, taken := range needed {
		m := load(path)
		for i, s := range m.statements {
			if !taken[i] {
				t.Errorf("%s: no script uses %v", path, s.defines)
			}
			for _, name := range s.uses {
				local, member, _ := strings.Cut(name, ".")
				other := m.imports[local]
				if inline, isInline := strings.CutPrefix(name, `require("`); isInline {
					other, member, _ = strings.Cut(inline, `").`)
				}
				if other != "" && member != "" && !has(load(other), member) {
					t.Errorf("%s uses %s, which %s lacks", path, name, other)
				}
			}
		}
	}
}

func has(m *module, member string) bool {
	return m.table == "" || slices.ContainsFunc(m.statements, func(s statement) bool {
		return slices.Contains(s.defines, m.table+"."+member) || slices.Contains(s.defines, m.table) && strings.Contains(s.text, member+" = ") ||
			strings.Contains(s.text, m.table+"."+member+",") || strings.Contains(s.text, m.table+"."+member+" = ")
	})
}
