package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/registry/api"
)

// specOf says how to run a process, and gathers its own files.
func (a *Agent) specOf(ctx context.Context, r record, buildDir string) (spec runner.Spec, err error) {
	d := r.Deployment
	spec = runner.Spec{
		ID: r.ID, Dir: a.folder.path(processesDir, r.ID), RoomsDir: a.folder.path(roomsDir, r.ID),
		Command: d.Command, Image: d.Image, BaseImage: d.BaseImage, Build: d.Build, BuildDir: buildDir,
		Release: fmt.Sprint(r.Env, "/", r.Fleet, "/", d.Version, "/", d.CreatedAt.UnixMilli()), ImageDigest: r.ImageDigest,
		Persist: d.Persist, StopSignal: d.StopSignal, StopInput: d.StopInput, StopGrace: milliseconds(d.StopGraceMS),
		Ports: r.Ports, CPU: d.CPU, MemoryMB: d.MemoryMB,
	}
	dir, err := a.runtime.WorkDir(ctx, spec)
	if err != nil {
		return spec, err
	}
	values := r.values(dir)
	spec.Env, err = a.fillVariables(r, values)
	spec.Command = nil
	for _, word := range d.Command {
		filled, fillErr := values.Fill(word)
		spec.Command, err = append(spec.Command, filled), cmp.Or(err, fillErr)
	}
	if err == nil {
		err = a.seed(ctx, r, values, &spec)
	}
	return spec, err
}

// values returns what a process's placeholders stand for. One with no room, as on trial, goes by its own id.
func (r record) values(dir string) placeholder.Values {
	room, _ := r.firstRoom()
	values := placeholder.NewValues(r.Ports[0].Inside, cmp.Or(room.Name, r.ID), dir, room.Config)
	for _, port := range r.Ports[1:] {
		values.Named["port."+port.Name] = strconv.Itoa(port.Inside)
	}
	maps.Copy(values.Named, r.Agones.Placeholders())
	return values
}

func (a *Agent) fillVariables(r record, values placeholder.Values) (list []string, err error) {
	env := map[string]string{}
	for name, value := range r.Deployment.Env {
		filled, fillErr := values.Fill(value)
		env[name], err = filled, cmp.Or(err, fillErr)
	}
	return a.variables(r, env), err
}

// variables returns the deployment's, overridden by usher's.
func (a *Agent) variables(r record, env map[string]string) (list []string) {
	maps.Copy(env, map[string]string{
		"USHER_PUBLIC_HOST": a.config.PublicHost,
		"USHER_TRANSPORT":   string(r.Ports[0].Transport),
		"USHER_REGION":      a.config.Region,
		"USHER_URL":         cmp.Or(a.config.ProcessURL, a.config.URL),
		"USHER_KEY":         r.Key,
		"USHER_ENV":         r.Env,
		"USHER_FLEET":       r.Fleet,
		"USHER_INSTANCE":    r.ID,
	})
	maps.Copy(env, r.Agones.Variables())
	for i, port := range r.Ports {
		suffix := ""
		if i > 0 {
			suffix = "_" + inVariable(port.Name)
		}
		env["PORT"+suffix], env["USHER_PUBLIC_PORT"+suffix] = strconv.Itoa(port.Inside), strconv.Itoa(port.Public)
	}
	for _, name := range []string{"USHER_ROOM", "USHER_ROOM_CONFIG", "USHER_ROOMS_FILE"} {
		delete(env, name)
	}
	if first, found := r.firstRoom(); found {
		env["USHER_ROOM"], env["USHER_ROOM_CONFIG"] = first.Name, string(first.Config)
	}
	if r.AppSecret != "" {
		a.setHathoraVariables(env, r)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// inVariable returns a port's name as a part of a variable's.
func inVariable(port string) string { return strings.ToUpper(strings.ReplaceAll(port, "-", "_")) }

// firstRoom returns the room that a process is started for.
func (r record) firstRoom() (room api.HostedRoom, found bool) {
	if r.Warm || len(r.Rooms) == 0 {
		return room, false
	}
	return r.Rooms[0], true
}
