package promises

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/server/httpapi"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// A role or a parameter has a line of its own, so that one more breaks nothing.
func TestListingOfRoutesIsKept(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromFile("../docs/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var offered []string
	for _, route := range httpapi.Routes() {
		name := route.Method + " " + route.Path
		offered = append(offered, fmt.Sprint(name, " answers ", route.Status))
		if route.Roles == nil {
			offered = append(offered, name+" needs no key")
		}
		for _, role := range route.Roles {
			offered = append(offered, name+" is for "+string(role))
		}
		item := spec.Paths.Find(route.Path)
		if item == nil || item.GetOperation(route.Method) == nil {
			t.Fatalf("docs/openapi.yaml lacks %s", name)
		}
		for _, parameter := range slices.Concat(item.Parameters, item.GetOperation(route.Method).Parameters) {
			if parameter.Value.In != "path" {
				offered = append(offered, name+" takes "+parameter.Value.Name)
			}
		}
	}
	for _, route := range hathora.Routes() {
		offered = append(offered, "Hathora: "+route.Method+" "+route.Path)
	}
	testenv.Promised(t, "routes.txt", offered)
}

// written returns each match's groups in some files.
func written(t *testing.T, pattern string, files ...string) (found [][]string) {
	t.Helper()
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join("..", file))
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1:])
		}
	}
	return found
}

// A test of internal/server holds that page to what a front end serves.
func TestListingOfMetricsIsKept(t *testing.T) {
	var offered []string
	for _, row := range written(t, "(?m)^\\| `(usher_\\w+)` \\|([^|]*)\\|", "docs/metrics.md") {
		offered = append(offered, row[0])
		for _, label := range regexp.MustCompile("`\\w+`").FindAllString(row[1], -1) {
			offered = append(offered, row[0]+" by "+strings.Trim(label, "`"))
		}
	}
	testenv.Promised(t, "metrics.txt", offered)
}

func TestListingOfAGameServersVariablesIsKept(t *testing.T) {
	var offered []string
	for _, name := range written(t, `"(PORT|(?:USHER|HATHORA)_\w+)"`, "internal/agent/spec.go", "internal/agent/hathora.go") {
		offered = append(offered, name[0])
	}
	testenv.Promised(t, "variables.txt", offered)
}
