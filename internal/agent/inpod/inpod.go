// Package inpod is the runtime of a pod's sidecar. Kubernetes starts the game's container, and the two share their
// processes, their network and a volume.
//
// Where a deployment has a command, that container starts as a shim, which waits for its order. Otherwise it runs
// the image's own entry point, and the sidecar can only watch it, write to it and signal it.
package inpod

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// What the two containers of a pod agree on.
const (
	// Volume is where both containers have the pod's volume. Its folder BuildFolder is the game's BuildMount.
	Volume      = "/run/usher"
	BuildFolder = "app"
	BuildMount  = "/app"
	// Marker is a variable that only the game's container has.
	Marker = "USHER_POD"

	startFile = Volume + "/start"
)

// AwaitStart holds the game's container back, as a hook of the sidecar's, until [Runtime.LetStart].
func AwaitStart(ctx context.Context) error {
	// Kubernetes says nothing of a pod while a hook runs.
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for {
		if _, err := os.Stat(startFile); err == nil {
			return nil
		} else if !wait.For(ctx, 2*time.Millisecond) {
			return errors.New("the sidecar cannot reach usher's agent; check its --sidecar-url, and any network policy")
		}
	}
}
