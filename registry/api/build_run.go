package api

// BuildLine is one line of the reply to the run of a build. The last has the result. One with
// neither field only shows that the build goes on.
type BuildLine struct {
	Output string       `json:"output,omitempty"`
	Result *BuildResult `json:"result,omitempty"`
}

// BuildResult is how the run of a build ended.
type BuildResult struct {
	Succeeded bool `json:"succeeded"`
	// Machine is the one that built it, and now has the image.
	Machine string `json:"machine"`
	// ImageSize is in bytes.
	ImageSize int64 `json:"image_size"`
	// Error is the cause of a failure.
	Error string `json:"error,omitempty"`
}
