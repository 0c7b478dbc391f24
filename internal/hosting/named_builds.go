package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// MostNamedBuilds is the limit for all environments together.
	MostNamedBuilds = 1000
	// UploadTime is how long after its making a named build takes parts.
	UploadTime = 6 * time.Hour
)

// The statuses of a [NamedBuild].
const (
	BuildSucceeded = "succeeded"
	BuildFailed    = "failed"
)

var (
	createBuild  = store.NewScript[struct{ Build NamedBuild }]("hathora/create_build", store.Durable)
	advanceBuild = store.NewScript[store.Done]("hathora/advance_build", store.Durable)
	deleteBuild  = store.NewScript[struct{ Folder string }]("hathora/delete_build", store.Durable)
	readBuilds   = store.NewScript[struct {
		Now    int64
		Builds []NamedBuild
	}]("hathora/read_builds")

	buildName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$`)
)

// NamedBuild belongs to an environment, stays until it is deleted, and can be deployed to any fleet
// there. It is a record of lua/hathora/lib/named_builds.lua, with times in ms.
type NamedBuild struct {
	Env string `json:"env"`
	ID  string `json:"id"`
	Tag string `json:"tag"`
	// Size is what its upload was declared to have, and 0 for a build from a registry.
	Size int64 `json:"size"`
	// Secret signs the addresses of its upload. Folder names its folder.
	Secret string `json:"secret"`
	Folder string `json:"folder"`
	// Archive is set once the upload is whole, and Image by a run from a registry.
	Archive string `json:"archive,omitempty"`
	Image   string `json:"image,omitempty"`

	// Status is created, running, succeeded or failed.
	Status    string `json:"status"`
	ImageSize int64  `json:"image_size"`
	CreatedBy string `json:"created_by"`
	Created   int64  `json:"created"`
	Started   int64  `json:"started,omitempty"`
	Finished  int64  `json:"finished,omitempty"`
	// Expired says that its UploadTime is over.
	Expired bool `json:"-"`
}

// Times returns when the build was made, and when its last run began and ended, if it has.
func (b *NamedBuild) Times() (created api.Time, started, finished *api.Time) {
	return timeOf(b.Created), timeIfSet(b.Started), timeIfSet(b.Finished)
}

// CreateBuild records a build. With no id, it gets a random one.
func (h *Hosting) CreateBuild(ctx context.Context, env, id, tag string, size int64) (NamedBuild, error) {
	b := NamedBuild{Env: env, ID: cmp.Or(id, "bld-"+builds.NewFolder()), Tag: tag, Size: size, Secret: store.RandomID(32), Folder: builds.NewFolder()}
	if !buildName.MatchString(b.ID) {
		return NamedBuild{}, limits.Field("buildId", fmt.Errorf("%s is not 1 to 100 of A-Z a-z 0-9 _ . -, starting with a letter or digit", limits.Quote(id)))
	}
	reply, err := createBuild.Run(ctx, h.store, store.Global, store.Request{"build": &b, "most": MostNamedBuilds})
	return reply.Build, err
}

// NamedBuild returns one build of an environment.
func (h *Hosting) NamedBuild(ctx context.Context, env, id string) (NamedBuild, error) {
	if !buildName.MatchString(id) {
		return NamedBuild{}, api.ErrNotFound.Errorf("there is no build %s", limits.Quote(id))
	}
	found, err := h.readBuilds(ctx, env, id)
	if err != nil {
		return NamedBuild{}, err
	}
	return found[0], nil
}

// NamedBuilds returns an environment's builds, newest first.
func (h *Hosting) NamedBuilds(ctx context.Context, env string) ([]NamedBuild, error) {
	found, err := h.readBuilds(ctx, env, "")
	slices.SortFunc(found, func(a, b NamedBuild) int { return cmp.Or(cmp.Compare(b.Created, a.Created), cmp.Compare(a.ID, b.ID)) })
	return found, err
}

func (h *Hosting) readBuilds(ctx context.Context, env, id string) ([]NamedBuild, error) {
	reply, err := readBuilds.Run(ctx, h.store, store.Global, store.Request{"env": env, "id": id})
	for i, b := range reply.Builds {
		reply.Builds[i].Expired = b.Created+UploadTime.Milliseconds() <= reply.Now
	}
	return reply.Builds, err
}

// DeleteBuild removes a build and its files. A deployment that was made of it keeps its own.
func (h *Hosting) DeleteBuild(ctx context.Context, env, id string) error {
	if !buildName.MatchString(id) {
		return api.ErrNotFound.Errorf("there is no build %s", limits.Quote(id))
	}
	reply, err := deleteBuild.Run(ctx, h.store, store.Global, store.Request{"env": env, "id": id})
	if err == nil {
		_ = h.builds.NamedDir(env, reply.Folder).Remove() // what stays is pruned
	}
	return err
}

// NamedDir returns where a build's files lie.
func (h *Hosting) NamedDir(b *NamedBuild) builds.NamedDir { return h.builds.NamedDir(b.Env, b.Folder) }

// CompleteUpload makes a build's archive of its parts, which must have these tags. A second call does nothing.
func (h *Hosting) CompleteUpload(ctx context.Context, b *NamedBuild, tags []string) error {
	if b.Archive != "" {
		return nil
	}
	archive, err := h.NamedDir(b).Join(tags)
	if err != nil {
		// Another call may have finished meanwhile, and taken the parts away.
		if now, _ := h.NamedBuild(ctx, b.Env, b.ID); now.Folder == b.Folder && now.Archive != "" {
			return nil
		}
		return err
	}
	if err = h.advanceBuild(ctx, b, store.Request{"step": "uploaded", "archive": archive.ID}); err == nil {
		_ = h.NamedDir(b).DropParts() // what stays is pruned
	}
	return err
}

// SourceFor returns what a fleet's deployment names to run a build.
func (h *Hosting) SourceFor(b *NamedBuild, fleet string) (agentapi.Source, error) {
	if b.Archive == "" {
		return agentapi.Source{Image: b.Image}, nil
	}
	return agentapi.Source{Build: b.Archive}, h.NamedDir(b).Lend(b.Archive, fleet)
}

func (h *Hosting) advanceBuild(ctx context.Context, b *NamedBuild, step store.Request) error {
	step["env"], step["id"], step["folder"] = b.Env, b.ID, b.Folder
	return advanceBuild.Do(ctx, h.store, store.Global, step)
}

// pruneNamedDirs removes the parts of uploads that have expired, and the files of builds with no record.
func (h *Hosting) pruneNamedDirs(ctx context.Context) error {
	dirs, failures := h.builds.NamedDirs()
	records := map[string][]NamedBuild{}
	for _, dir := range dirs {
		known, read := records[dir.Env]
		if !read {
			var err error
			if known, err = h.readBuilds(ctx, dir.Env, ""); err != nil {
				return errors.Join(failures, err)
			}
			records[dir.Env] = known
		}
		if i := slices.IndexFunc(known, func(b NamedBuild) bool { return b.Folder == dir.Folder }); i < 0 && dir.IsOld() {
			failures = errors.Join(failures, dir.Remove())
		} else if i >= 0 && known[i].Expired {
			failures = errors.Join(failures, dir.DropParts())
		}
	}
	return failures
}
