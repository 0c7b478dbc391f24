// Package scripts joins each Lua script with the parts that it requires, since Redis has no require.
// As in Lua, a part runs once, when it is first required.
package scripts

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/usher-rooms/usher/lua"
)

var (
	requireCall = regexp.MustCompile(`require\("([\w.]+)"\)`)
	keyLine     = regexp.MustCompile(`(?m)^\s*(\w+) = KEYS\[\d+\],`)
)

const partLoader = `local function load_%[1]s()
if parts.%[1]s == nil then parts.%[1]s = (function()
%[2]send)() end
return parts.%[1]s
end
`

// Source returns the script of an operation with every part that it requires.
// It panics when there is no such file.
func Source(operation string) string {
	var out strings.Builder
	body := link(read(operation+".lua"), map[string]bool{}, &out)
	return "local parts = {}\n" + out.String() + body
}

// link writes each part that source requires to out, once and after its own
// requirements, and returns source with its require calls resolved.
func link(source string, linked map[string]bool, out *strings.Builder) string {
	for _, call := range requireCall.FindAllStringSubmatch(source, -1) {
		if part := call[1]; !linked[part] {
			linked[part] = true
			body := link(read(strings.ReplaceAll(part, ".", "/")+".lua"), linked, out)
			fmt.Fprintf(out, partLoader, nameOf(part), body)
		}
	}
	return requireCall.ReplaceAllStringFunc(source, func(call string) string {
		return "load_" + nameOf(requireCall.FindStringSubmatch(call)[1]) + "()"
	})
}

// nameOf turns a part's path into a Lua name.
func nameOf(part string) string { return strings.ReplaceAll(part, ".", "_") }

// FleetKeys names a fleet's keys, in the order of KEYS.
func FleetKeys() []string { return keyNames("lib/keys.lua") }

// GlobalKeys names the keys that belong to no fleet, in the order of KEYS.
func GlobalKeys() []string { return keyNames("lib/global_keys.lua") }

func keyNames(file string) []string {
	var names []string
	for _, line := range keyLine.FindAllStringSubmatch(read(file), -1) {
		names = append(names, line[1])
	}
	return names
}

func read(name string) string {
	text, err := lua.Files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
