package agentapi

import (
	"maps"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// NoDockerfileInPod is why a cluster refuses a build that has one.
const NoDockerfileInPod = "a cluster builds no Dockerfile, so push its image and deploy that with --image"

// NotInPod returns why a cluster cannot run a deployment, or "".
func NotInPod(d *api.Deployment) string {
	usesDir := slices.ContainsFunc(slices.Collect(maps.Values(d.Env)), func(value string) bool { return strings.Contains(strings.ReplaceAll(value, "${dir}", ""), "{dir}") })
	switch {
	case d.Build == "" && d.Image == "":
		return "a pod needs an image or a build"
	case len(d.Command) > 0:
		return ""
	case d.Build != "":
		return NoDockerfileInPod
	case len(d.Persist) > 0 || d.ReadyLog != "" || usesDir:
		return "in a pod, persist, ready_log and {dir} need a command, so repeat the image's own"
	}
	return ""
}
