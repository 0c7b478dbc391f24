package scripts

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	gopher "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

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
	if !strings.Contains(script.Source, "HGETALL") || strings.Contains(script.Source, "USHER_UNLISTED") {
		t.Errorf("its source is:\n%s", script.Source)
	}
	if beat := Link("rooms/beat"); !slices.Equal(beat.Keys[:beat.OwnKeys], []string{"meta", "due", "beats"}) {
		t.Errorf("an unchanged beat has the keys %v", beat.Keys[:beat.OwnKeys])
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

func TestEveryDefinitionIsUsed(t *testing.T) {
	used := map[*definition]string{}
	for _, name := range operations() {
		maps.Copy(used, link(name).linked)
	}
	for _, file := range slices.Concat(must.Get(fs.Glob(lua.Files, "lib/*.lua")), must.Get(fs.Glob(lua.Files, "*/lib/*.lua"))) {
		for name, d := range load(strings.ReplaceAll(strings.TrimSuffix(file, ".lua"), "/", ".")).defined {
			if used[d] == "" {
				t.Errorf("%s: no script uses %s", file, name)
			}
		}
	}
}

// Lua would find a name that the linker has missed only when a call came to it.
func TestLinkedScriptUsesOnlyTheGlobalsThatRedisHas(t *testing.T) {
	known := strings.Fields(`ARGV KEYS redis cjson string table math error ipairs pairs next select setmetatable tonumber tostring type unpack`)
	for _, name := range operations() {
		var visit func(*gopher.FunctionProto)
		visit = func(f *gopher.FunctionProto) {
			for _, code := range f.Code {
				if op := int(code >> 26); op == gopher.OP_GETGLOBAL || op == gopher.OP_SETGLOBAL {
					if global := f.Constants[code&(1<<18-1)].String(); !slices.Contains(known, global) {
						t.Errorf("%s uses %s", name, global)
					}
				}
			}
			for _, inner := range f.FunctionPrototypes {
				visit(inner)
			}
		}
		visit(must.Get(gopher.Compile(must.Get(parse.Parse(strings.NewReader(Link(name).Source), name)), name)))
	}
}
