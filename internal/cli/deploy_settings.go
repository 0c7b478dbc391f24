package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// resetAll is the word with which a version takes nothing from the current one.
const resetAll = "all"

// fieldsOf returns a request's fields by their names in the API.
func fieldsOf(request *api.DeploymentRequest) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(request).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value
	}
	return fields
}

// settingsOf returns what a version hands on to the next.
func settingsOf(d *api.Deployment) (request api.DeploymentRequest) {
	// Both have the same fields.
	text, _ := json.Marshal(d)
	_ = json.Unmarshal(text, &request)
	request.Labels, request.Activate = nil, ""
	return request
}

// checkReset takes a field, an entry of one such as env.NAME, or [resetAll].
func checkReset(name string) (string, error) {
	name, entry, hasEntry := strings.Cut(name, ".")
	name = strings.NewReplacer("-", "_", "var", "env").Replace(name)
	fields := fieldsOf(new(api.DeploymentRequest))
	if _, isDuration := fields[name+"_ms"]; isDuration {
		name += "_ms"
	}
	switch field, known := fields[name]; {
	case hasEntry && known && field.Kind() == reflect.Map:
		return name + "." + entry, nil
	case !hasEntry && (known || name == resetAll):
		return name, nil
	}
	return "", fmt.Errorf("it is not %s, env.NAME, warm.REGION, or one of %s", resetAll, remarks(slices.Sorted(maps.Keys(fields))))
}

func reset(request *api.DeploymentRequest, names ...string) {
	fields := fieldsOf(request)
	for _, name := range names {
		if name, entry, hasEntry := strings.Cut(name, "."); hasEntry {
			fields[name].SetMapIndex(reflect.ValueOf(entry), reflect.Value{})
		} else if name == resetAll {
			*request = api.DeploymentRequest{}
		} else {
			fields[name].SetZero()
		}
	}
}

// displaced names the settings that go when these are given. hasFiles says that a build is to be uploaded.
func displaced(kept, given *api.DeploymentRequest, hasFiles bool) (names []string) {
	when := func(applies bool, more ...string) {
		if applies {
			names = append(names, more...)
		}
	}
	when(given.Image != "" && kept.Image == "", "build", "base_image", "runtime", "templates", "command")
	when((hasFiles || given.Build != "") && kept.Image != "", "image", "command")
	when(len(given.Teams) > 0, "teams", "capacity")
	when(given.StopSignal != "", "stop_input")
	when(given.StopInput != "", "stop_signal")
	// Or the old default would have a crash destroy a world.
	when(len(given.Persist) > 0 && len(kept.Persist) == 0, "on_crash")
	return names
}

// overlay sets each field that is given, and of a map each entry.
func overlay(onto, given *api.DeploymentRequest) {
	fields := fieldsOf(onto)
	for name, value := range fieldsOf(given) {
		if value.Kind() == reflect.Map && !fields[name].IsNil() {
			for key, entry := range value.Seq2() {
				fields[name].SetMapIndex(key, entry)
			}
		} else if !value.IsZero() {
			fields[name].Set(value)
		}
	}
}

// describeChanges has a line for each setting that differs. It shows no variable's value.
func describeChanges(before, after api.DeploymentRequest) (lines []string) {
	was, is := fieldsOf(&before), fieldsOf(&after)
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if from, to := describeSetting(was[name]), describeSetting(is[name]); from != to && name != "env" {
			lines = append(lines, fmt.Sprintf("%s: %s, was %s", name, to, from))
		}
	}
	for name := range before.Env {
		if _, stays := after.Env[name]; !stays {
			lines = append(lines, "env."+name+": removed")
		}
	}
	for name, value := range after.Env {
		if old, had := before.Env[name]; !had || old != value {
			lines = append(lines, "env."+name+": set")
		}
	}
	slices.Sort(lines)
	return lines
}

func describeSetting(value reflect.Value) string {
	if kind := value.Kind(); value.IsZero() || (kind == reflect.Map || kind == reflect.Slice) && value.Len() == 0 {
		return "none"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value.Interface()) // it came from JSON
	return strings.TrimSpace(text.String())
}
