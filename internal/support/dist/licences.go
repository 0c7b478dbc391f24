package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var licenceFile = regexp.MustCompile(`(?i)^(\w+-)?(licen[cs]e|unlicense|copying|notice|patents)([-_.].*)?$`)

// addLicences takes those of Go, of the dashboard's libraries, and of each package that is linked, from its folder up to its module's.
func (r *release) addLicences() error {
	root, err := r.goCommand("env", "GOROOT")
	if err != nil {
		return err
	}
	for name, dir := range map[string]string{"go": strings.TrimSpace(string(root)), "dashboard": "internal/server/dashboard/web/lib"} {
		if err := r.addLicencesOf(name, dir, "."); err != nil {
			return err
		}
	}
	listed, err := r.goCommand("list", "-deps", "-json=Dir,Module", program)
	if err != nil {
		return err
	}
	for packages := json.NewDecoder(bytes.NewReader(listed)); packages.More(); {
		var p struct {
			Dir    string
			Module *struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := packages.Decode(&p); err != nil {
			return err
		}
		if p.Module == nil || p.Module.Main {
			continue
		}
		inside := "." + filepath.ToSlash(strings.TrimPrefix(p.Dir, p.Module.Dir))
		if err := r.addLicencesOf(p.Module.Path+"@"+p.Module.Version, p.Module.Dir, path.Clean(inside)); err != nil {
			return err
		}
	}
	return nil
}

// addLicencesOf adds the licences in a folder inside top and in each above it, and fails if there is none.
func (r *release) addLicencesOf(name, top, inside string) error {
	found := false
	for dir := inside; ; dir = path.Dir(dir) {
		entries, err := os.ReadDir(filepath.Join(top, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if file := entry.Name(); !entry.IsDir() && licenceFile.MatchString(file) && path.Ext(file) != ".go" {
				if err := r.add(path.Join("licenses", name, dir, file), filepath.Join(top, dir, file)); err != nil {
					return err
				}
				found = true
			}
		}
		if dir == "." {
			break
		}
	}
	if !found {
		return fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", name, top)
	}
	return nil
}
