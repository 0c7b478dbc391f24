package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/limiter"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// pulled asks the registry once for each version, and keeps the image under a tag of that version's own. So a new
// version gets what its tag names now, an old one stays as it was, and a later start needs no registry.
func (r *Runtime) pulled(ctx context.Context, spec runner.Spec, name string, log io.Writer) (localImage, error) {
	ref, err := reference.ParseDockerRef(name)
	if err != nil {
		return localImage{}, fmt.Errorf("%q is not an image's name, such as registry.example.com/arena:1.4: %w", name, err)
	}
	// The short name also finds an image that was built on this machine with podman.
	image, found, err := r.lookUp(ctx, name)
	if err == nil && (!found || slices.ContainsFunc(image.sources, isInRegistry)) {
		own := ref.Name() + ":usher-" + digest(r.machine, spec.Release, name)
		r.noteUse(own)
		image, err = r.obtain(ctx, own, log, func(ctx context.Context, log io.Writer) error { return r.pullAs(ctx, ref, spec.ImageDigest, own, log) })
	}
	for _, source := range image.sources {
		if repository, sum, _ := strings.Cut(source, "@"); repository == ref.Name() || repository == reference.FamiliarName(ref) {
			image.digest = sum
		}
	}
	if err == nil && !runsHere(image.platform) {
		err = fmt.Errorf("the image %q is built for the %s architecture, and this machine is linux/%s; build it with --platform linux/%[3]s",
			name, image.platform, runtime.GOARCH)
	}
	return image, err
}

func isInRegistry(source string) bool { return !strings.HasPrefix(source, "localhost/") }

// pullAs pulls what other machines run, if that is known and to be had, and else what the name says.
func (r *Runtime) pullAs(ctx context.Context, ref reference.Named, pinned, own string, log io.Writer) error {
	// Another version's pull of the same tag would move or remove it.
	release, _, err := r.pulling.Acquire(ctx, ref.Name(), limiter.Limit{AtOnce: 1, Waiting: math.MaxInt, Until: time.Now().Add(jobTimeout)})
	if err != nil {
		return err
	}
	defer release()
	if pinned != "" {
		image, err := r.pull(ctx, ref, ref.Name()+"@"+pinned, log)
		if err == nil && runsHere(image.platform) {
			return r.tag(ctx, image, own)
		} else if err != nil && !isRefusal(err) {
			return err
		}
		fmt.Fprintln(log, "usher: the image that other machines run is not to be had for this one")
	}
	before, had, err := r.lookUp(ctx, ref.String())
	if err != nil {
		return err
	}
	image, err := r.pull(ctx, ref, ref.String(), log)
	// Docker may not tell an image that was built here from one of its own library, which is never private.
	if err != nil && had && isRefusal(err) && strings.HasPrefix(ref.Name(), "docker.io/library/") {
		image, err = before, nil
	}
	if err == nil {
		err = r.tag(ctx, image, own)
	}
	if _, tagged := ref.(reference.Tagged); err == nil && tagged && !had {
		_, _ = r.engine.ImageRemove(ctx, ref.String(), client.ImageRemoveOptions{}) // a tag that stays only keeps the image longer
	}
	return err
}

func (r *Runtime) pull(ctx context.Context, ref reference.Named, source string, log io.Writer) (localImage, error) {
	// A digest cannot have changed.
	if image, found, err := r.lookUp(ctx, source); err != nil || found && strings.Contains(source, "@") {
		return image, err
	}
	fmt.Fprintf(log, "usher: pulling %s\n", source)
	answer, err := r.engine.ImagePull(ctx, source, client.ImagePullOptions{RegistryAuth: r.login(ctx, reference.Domain(ref), log)})
	if err == nil {
		defer answer.Close()
		err = relay(answer, log)
	}
	if err != nil {
		return localImage{}, fmt.Errorf("cannot pull the image %q; check its name and, if it is private, run `docker login %s` as the agent's user: %w",
			reference.FamiliarString(ref), reference.Domain(ref), err)
	}
	image, _, err := r.lookUp(ctx, source)
	return image, err
}

func (r *Runtime) tag(ctx context.Context, image localImage, name string) error {
	_, err := r.engine.ImageTag(ctx, client.ImageTagOptions{Source: image.id, Target: name})
	return err
}

func isRefusal(err error) bool {
	return errorContains(err, "manifest unknown", "not found", "denied", "does not exist")
}

// outlastRegistry repeats a pull or a build for as long as a registry's trouble usually lasts.
func outlastRegistry(ctx context.Context, log io.Writer, attempt func() error) error {
	for pause := time.Second; ; pause *= 2 {
		err := attempt()
		passes := err != nil && errorContains(err, "Service Unavailable", "Bad Gateway", "Gateway Time", "Internal Server Error", "Too Many Requests",
			"toomanyrequests", "status 50", "status code 50", "registry 50", "StatusCode: 50", "connection reset", "i/o timeout", "handshake timeout")
		if !passes || pause > 16*time.Second || !wait.For(ctx, pause) {
			return err
		}
		fmt.Fprintf(log, "usher: trying again after: %v\n", err)
	}
}

// noteUse keeps a file for each tag of the runtime's own, whose time is that of its last use.
func (r *Runtime) noteUse(tag string) {
	if err := os.WriteFile(filepath.Join(r.dir, digest(tag)), []byte(tag), 0o600); err != nil {
		r.log.Warn().Err(err).Str("image", tag).Msg("an image will not be removed by itself")
	}
}

// PruneImages removes the pulled images that no process has started from for a time, but for the few that were used last.
func (r *Runtime) PruneImages(ctx context.Context, unusedFor time.Duration, spare int) error {
	entries, err := os.ReadDir(r.dir)
	var uses []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			uses = append(uses, info)
		}
	}
	slices.SortFunc(uses, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, use := range uses[min(spare, len(uses)):] {
		file := filepath.Join(r.dir, use.Name())
		tag, readErr := os.ReadFile(file)
		if readErr != nil || time.Since(use.ModTime()) < unusedFor {
			continue
		}
		// The engine refuses one that a container uses, and the next pass tries again.
		if _, inUse := r.engine.ImageRemove(ctx, string(tag), client.ImageRemoveOptions{PruneChildren: true}); inUse == nil || errdefs.IsNotFound(inUse) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}
