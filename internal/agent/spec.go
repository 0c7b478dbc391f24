package agent

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/runner"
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
			suffix = "_" + strings.ToUpper(strings.ReplaceAll(port.Name, "-", "_"))
		}
		env["PORT"+suffix], env["USHER_PUBLIC_PORT"+suffix] = strconv.Itoa(port.Inside), strconv.Itoa(port.Public)
	}
	for _, name := range []string{"USHER_ROOM", "USHER_ROOM_CONFIG", "USHER_ROOMS_FILE"} {
		delete(env, name)
	}
	if !r.Warm && len(r.Rooms) > 0 {
		env["USHER_ROOM"], env["USHER_ROOM_CONFIG"] = r.Rooms[0].Name, string(r.Rooms[0].Config)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
