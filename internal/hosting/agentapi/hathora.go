package agentapi

import (
	"encoding/json"
	"strconv"
)

// What Hathora's API and a process's variables must say alike.

// LabelBuildTag is the label of a deployment that has its build's tag.
const LabelBuildTag = "hathora.build_tag"

// HathoraDeploymentID returns the id under which Hathora's API knows a version.
func HathoraDeploymentID(version int) string { return "dep-" + strconv.Itoa(version) }

// HathoraConfig returns a room's config as Hathora's roomConfig, which is text: the content of a
// JSON string, and any other JSON as it was written.
func HathoraConfig(config []byte) string {
	var text string
	if json.Unmarshal(config, &text) == nil {
		return text
	}
	return string(config)
}
