package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/usher-rooms/usher/registry/api"
)

// deployFile is all of a deployment: the API's fields, and where its files and its fleet are.
type deployFile struct {
	fleet, source string
	request       api.DeploymentRequest
}

func readDeployFile(name string) (*deployFile, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	f, err := parseDeployFile(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if f.source = filepath.FromSlash(f.source); f.source != "" && !filepath.IsAbs(f.source) {
		f.source = filepath.Join(filepath.Dir(name), f.source)
	}
	return f, nil
}

func parseDeployFile(text []byte) (*deployFile, error) {
	var nodes map[string]yaml.Node
	if err := yaml.Load(text, &nodes); err != nil && bytes.Contains(text, []byte("\n\t")) {
		return nil, fmt.Errorf("YAML is indented with spaces, and not tabs: %w", err)
	} else if err != nil {
		return nil, err
	}
	f := new(deployFile)
	fields := fieldsOf(&f.request)
	fields["fleet"], fields["source"] = reflect.ValueOf(&f.fleet).Elem(), reflect.ValueOf(&f.source).Elem()
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		node := nodes[name]
		field, known := fields[name]
		if !known {
			return nil, fmt.Errorf("line %d: %q is not one of %s", node.Line, name, remarks(slices.Sorted(maps.Keys(fields))))
		}
		if err := readSetting(name, &node, field); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return f, nil
}

func readSetting(name string, node *yaml.Node, into reflect.Value) error {
	restorePlaceholders(node)
	switch isOne := node.Kind == yaml.ScalarNode && !isNull(node); {
	case isOne && name == "command":
		return fmt.Errorf("line %d: write it as a list, such as [./server, --port, \"{port}\"], since no shell splits it", node.Line)
	case isOne && into.Kind() == reflect.Slice:
		node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
	case name == "env" && node.Kind == yaml.MappingNode:
		if err := passOnVariables(node); err != nil {
			return err
		}
	}
	if node.Kind == yaml.SequenceNode && slices.ContainsFunc(node.Content, isNull) {
		return errors.New("has an empty item; write text such as null or ~ in quotes")
	}
	err := node.Load(into.Addr().Interface(), yaml.WithKnownFields())
	if form, known := forms[into.Kind()]; err != nil && known && node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: it takes %s", node.Line, form)
	}
	return err
}

// forms says how the fields are written that are most often mistaken. Each pointer is to a number.
var forms = map[reflect.Kind]string{
	reflect.Int: "a whole number, with no unit", reflect.Pointer: "a whole number, with no unit", reflect.Map: "lines of NAME: value, and no list",
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// restorePlaceholders makes text of a {port} with no quotes, which YAML reads as a map.
func restorePlaceholders(node *yaml.Node) {
	for _, child := range node.Content {
		restorePlaceholders(child)
		if child.Kind == yaml.MappingNode && child.Style == yaml.FlowStyle && len(child.Content) == 2 && isNull(child.Content[1]) {
			child.SetString("{" + child.Content[0].Value + "}")
			child.Content = nil
		}
	}
}

// passOnVariables gives a variable with no value that of this process, so that the file need hold no secret.
func passOnVariables(env *yaml.Node) error {
	for pair := range slices.Chunk(env.Content, 2) {
		if name := pair[0].Value; isNull(pair[1]) {
			value, isSet := os.LookupEnv(name)
			if !isSet {
				return fmt.Errorf(`line %d: %s has no value, and is not set here; write "" for an empty one`, pair[0].Line, name)
			}
			pair[1].SetString(value)
		}
	}
	return nil
}
