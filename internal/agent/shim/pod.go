package shim

// PodProgram is where a pod's sidecar puts this binary. It is then the game container's first process, with the process's folder as its argument.
const PodProgram = "/run/usher/usher-shim"

// The files through which a sidecar speaks to the shim of its pod, in that folder.
const (
	// OrderFile holds an [Order], and AnswerFile its [Answer].
	OrderFile  = "order.json"
	AnswerFile = "answer.json"
	// ReleaseFile lets the shim end. It stays until then, since a pod ends with it, and its room's files may still be on their way.
	ReleaseFile = "/run/usher/release"
)
