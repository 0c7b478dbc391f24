package agent

import (
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

// setHathoraVariables gives an app's process what a server that was written for Hathora reads.
// A variable with no value is unset, whatever the deployment says.
func (a *Agent) setHathoraVariables(env map[string]string, r record) {
	d, room, config := r.Deployment, "", ""
	if first, found := r.firstRoom(); found {
		room, config = first.Name, agentapi.HathoraConfig(first.Config)
	}
	// No variable can hold a NUL, and a player's config must not make a start fail.
	set := func(name, value string) {
		if env["HATHORA_"+name] = value; value == "" || strings.Contains(value, "\x00") {
			delete(env, "HATHORA_"+name)
		}
	}
	for _, port := range r.Ports[1:] {
		set(inVariable(port.Name)+"_PORT", strconv.Itoa(port.Public))
	}
	set("DEFAULT_PORT", strconv.Itoa(r.Ports[0].Public))
	set("HOSTNAME", a.config.PublicHost)
	set("REGION", a.config.Region)
	set("APP_ID", r.Fleet)
	set("APP_SECRET", r.AppSecret)
	set("PROCESS_ID", r.ID)
	set("DEPLOYMENT_ID", agentapi.HathoraDeploymentID(d.Version))
	set("BUILD_TAG", d.Labels[agentapi.LabelBuildTag])
	set("ROOMS_PER_PROCESS", strconv.Itoa(d.RoomsPerProcess))
	set("ALLOCATED_CPU", strconv.FormatFloat(d.CPU, 'f', -1, 64))
	set("ALLOCATED_MEMORY_MB", strconv.Itoa(d.MemoryMB))
	set("INITIAL_ROOM_ID", room)
	set("INITIAL_ROOM_CONFIG", config)
}
