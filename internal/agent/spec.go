package agent

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/registry/api"
)

// specOf says how to run a process.
func (a *Agent) specOf(r record, buildDir string) runner.Spec {
	d := r.Deployment
	return runner.Spec{
		ID: r.ID, Dir: a.folder.path(processesDir, r.ID), RoomsDir: a.folder.path(roomsDir, r.ID),
		Command: fillPorts(d.Command, r.Ports), Image: d.Image, BaseImage: d.BaseImage, Build: d.Build, BuildDir: buildDir,
		Env: a.variables(r), Ports: r.Ports, CPU: d.CPU, MemoryMB: d.MemoryMB,
	}
}

func fillPorts(command []string, ports []runner.Port) (filled []string) {
	pairs := []string{"{port}", strconv.Itoa(ports[0].Inside)}
	for _, port := range ports[1:] {
		pairs = append(pairs, "{port."+port.Name+"}", strconv.Itoa(port.Inside))
	}
	replacer := strings.NewReplacer(pairs...)
	for _, word := range command {
		filled = append(filled, replacer.Replace(word))
	}
	return filled
}

// variables returns the deployment's, overridden by usher's.
func (a *Agent) variables(r record) (list []string) {
	env := map[string]string{}
	maps.Copy(env, r.Deployment.Env)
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
