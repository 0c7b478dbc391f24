package promises

import (
	"fmt"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

const module = "github.com/usher-rooms/usher/"

// promisedPackages are those that other modules may build on.
var promisedPackages = []string{"loadtest/result", "registry", "registry/api", "registry/client", "registry/gameserver"}

// load reads the types of one of this module's packages from what the compiler made of it.
func load(t *testing.T, path string) *types.Package {
	t.Helper()
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", module+path)
	list.Stderr = os.Stderr
	compiled, err := list.Output()
	must.Do(t, err)
	open := func(string) (io.ReadCloser, error) { return os.Open(strings.TrimSpace(string(compiled))) }
	p, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(module + path)
	must.Do(t, err)
	return p
}

// describe gives a line for each exported name, field and method, with its type.
func describe(p *types.Package) (lines []string) {
	var show func(types.Type) string
	tuple := func(vars *types.Tuple) string {
		var shown []string
		for v := range vars.Variables() {
			shown = append(shown, show(v.Type()))
		}
		return "(" + strings.Join(shown, ", ") + ")"
	}
	show = func(kind types.Type) string {
		// The names of parameters are no promise.
		if f, is := kind.(*types.Signature); is {
			return "func" + tuple(f.Params()) + map[bool]string{true: "..."}[f.Variadic()] + " " + tuple(f.Results())
		}
		return types.TypeString(kind, (*types.Package).Name)
	}
	add := func(format string, args ...any) {
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(p.Path(), module)+": "+fmt.Sprintf(format, args...)))
	}
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			add("%s %s = %v", name, show(object.Type()), constant.Val(object.Val()))
		case *types.TypeName:
			if fields, is := object.Type().Underlying().(*types.Struct); !is {
				add("%s type %s", name, show(object.Type().Underlying()))
			} else {
				add("%s type struct", name)
				for i := range fields.NumFields() {
					if field := fields.Field(i); field.Exported() {
						// How usher itself reads a field is no promise.
						tag := regexp.MustCompile(` lenient:"[^"]*"`).ReplaceAllString(fields.Tag(i), "")
						add("%s.%s %s %s", name, field.Name(), show(field.Type()), tag)
					}
				}
			}
			if named, is := object.Type().(*types.Named); is {
				for method := range named.Methods() {
					if method.Exported() {
						add("%s.%s of %s %s", name, method.Name(), show(method.Signature().Recv().Type()), show(method.Type()))
					}
				}
			}
		default:
			add("%s %s", name, show(object.Type()))
		}
	}
	return lines
}

// The wire's fields and error codes are in it too, as the tags and constants of registry/api.
func TestListingOfTheGoAPIIsKept(t *testing.T) {
	var offered []string
	for _, path := range promisedPackages {
		offered = append(offered, describe(load(t, path))...)
	}
	for _, line := range offered {
		if strings.Contains(line, " store.") || strings.Contains(line, "*store.") {
			t.Errorf("no other module can name this type: %s", line)
		}
	}
	testenv.Promised(t, "go.txt", offered)
}

// Agents and front ends are upgraded one by one, so each must understand an earlier other.
func TestListingOfWhatAgentsSayIsKept(t *testing.T) {
	var offered []string
	for _, line := range describe(load(t, "internal/hosting/agentapi")) {
		if strings.Contains(line, `json:"`) || strings.Contains(line, " agentapi.") && strings.Contains(line, " = ") {
			offered = append(offered, line)
		}
	}
	testenv.Promised(t, "agent.txt", offered)
}
