package container

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/moby/moby/client"
)

// layerLine is how both engines announce the image that a step of a build has made.
var layerLine = regexp.MustCompile(`(?m)^ ?-+> ([0-9a-f]{11,64})$`)

const mostLayers = 4096

// layers reads builds' output for the images of their steps. Those of a failed build or of an
// earlier stage bear no label, and nothing else would ever remove them.
type layers struct {
	mu       sync.Mutex
	building int
	made     []string
}

func (l *layers) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.building++
}

func (l *layers) Write(output []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, match := range layerLine.FindAllSubmatch(output, mostLayers-len(l.made)) {
		l.made = append(l.made, string(match[1]))
	}
	return len(output), nil
}

// sweepLayers ends a build. The last one to end sweeps, since builds share their steps.
func (r *Runtime) sweepLayers(ctx context.Context) {
	l := &r.layers
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.building--; l.building > 0 || len(l.made) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	loose, err := r.engine.ImageList(ctx, client.ImageListOptions{Filters: client.Filters{}.Add("dangling", "true")})
	if err != nil {
		return // the next build's end tries again
	}
	for _, image := range loose.Items {
		if slices.ContainsFunc(l.made, func(id string) bool { return strings.HasPrefix(image.ID, "sha256:"+id) }) {
			_, _ = r.engine.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{PruneChildren: true}) // refused if in use
		}
	}
	l.made = nil
}
