package hathora

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	buildsPath = "/builds/v3/builds"
	buildPath  = buildsPath + "/{buildId}"
	tagLength  = 1000
	// buildQuiet is how long a run's stream may go without a byte, since proxies cut one that is idle.
	buildQuiet = 30 * time.Second
)

func buildRoutes() []route {
	return []route{
		{"POST", buildsPath, envAdmins, http.StatusCreated, (*API).createBuild},
		{"POST", buildsPath + "/registry", envAdmins, http.StatusCreated, (*API).createRegistryBuild},
		{"GET", buildsPath, viewers, http.StatusOK, (*API).listBuilds},
		{"GET", buildPath, viewers, http.StatusOK, (*API).getBuild},
		{"DELETE", buildPath, envAdmins, http.StatusOK, (*API).deleteBuild},
		{"POST", buildPath + "/run", envAdmins, http.StatusOK, (*API).runBuild},
		{"POST", buildPath + "/runRegistry", envAdmins, http.StatusOK, (*API).runRegistryBuild},
		{"PUT", partPath, backends, http.StatusOK, (*API).putPart},
		{"POST", uploadPath, backends, http.StatusOK, (*API).completeUpload},
	}
}

type buildV3 struct {
	BuildID     string    `json:"buildId"`
	OrgID       string    `json:"orgId"`
	Status      string    `json:"status"`
	ImageSize   int64     `json:"imageSize"`
	CreatedAt   api.Time  `json:"createdAt"`
	CreatedBy   string    `json:"createdBy"`
	StartedAt   *api.Time `json:"startedAt"`
	FinishedAt  *api.Time `json:"finishedAt"`
	DeletedAt   *api.Time `json:"deletedAt"`
	BuildTag    string    `json:"buildTag,omitempty"`
	ContentHash string    `json:"contentHash,omitempty"`
}

func (a *API) shownBuild(b *hosting.NamedBuild) buildV3 {
	created, started, finished := b.Times()
	return buildV3{
		BuildID: b.ID, OrgID: a.orgID(), Status: b.Status, ImageSize: b.ImageSize, BuildTag: b.Tag, ContentHash: b.Archive,
		CreatedAt: created, CreatedBy: b.CreatedBy, StartedAt: started, FinishedAt: finished,
	}
}

type buildParams struct {
	ID  string `json:"buildId"`
	Tag string `json:"buildTag"`
}

func (a *API) newBuild(r *request, params buildParams, size int64) (hosting.NamedBuild, error) {
	if err := checkLength("buildTag", params.Tag, tagLength); err != nil {
		return hosting.NamedBuild{}, err
	}
	return r.hosting().CreateBuild(r.context(), a.config.Env, params.ID, params.Tag, size)
}

func (a *API) createBuild(r *request) (any, error) {
	var body struct {
		buildParams
		Size int64 `json:"buildSizeInBytes"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	} else if err := limits.CheckRange(body.Size, 1, limits.Build); err != nil {
		return nil, limits.Field("buildSizeInBytes", err)
	}
	b, err := a.newBuild(r, body.buildParams, body.Size)
	return struct {
		buildV3
		uploadLinks
	}{a.shownBuild(&b), linksOf(&b, a.baseURL(r))}, err
}

func (a *API) createRegistryBuild(r *request) (any, error) {
	var body buildParams
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	b, err := a.newBuild(r, body, 0)
	return a.shownBuild(&b), err
}

func (a *API) listBuilds(r *request) (any, error) {
	all, err := r.hosting().NamedBuilds(r.context(), a.config.Env)
	list := make([]buildV3, len(all))
	for i := range all {
		list[i] = a.shownBuild(&all[i])
	}
	return map[string]any{"builds": list}, err
}

func (a *API) getBuild(r *request) (any, error) {
	b, err := r.hosting().NamedBuild(r.context(), a.config.Env, r.id)
	return a.shownBuild(&b), err
}

func (a *API) deleteBuild(r *request) (any, error) {
	return map[string]any{}, r.hosting().DeleteBuild(r.context(), a.config.Env, r.id)
}

func (a *API) runBuild(r *request) (any, error) {
	b, err := r.hosting().NamedBuild(r.context(), a.config.Env, r.id)
	switch {
	case err != nil:
		return nil, err
	case b.Size == 0:
		return nil, limits.Field("buildId", errors.New("is a build from a registry; run it with runBuildRegistry"))
	case b.Archive == "":
		return nil, limits.Field("buildId", errors.New("has no upload yet; send its parts, and then post to its completeUploadPostRequestUrl"))
	}
	return nil, a.pourRun(r, &b, "")
}

func (a *API) runRegistryBuild(r *request) (any, error) {
	var body struct {
		Image    string `json:"image"`
		Registry string `json:"registryUrl"`
		Auth     string `json:"auth"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	host := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(body.Registry, "https://"), "http://"), "/")
	switch {
	case body.Auth != "" || strings.Contains(host, "@"):
		return nil, limits.Field("auth", errors.New(
			"usher keeps no registry credentials, and every machine pulls for itself; leave them out, and run `docker login` as the agent's user on each"))
	case body.Image == "":
		return nil, limits.Field("image", limits.ErrMissing)
	case host != "" && !strings.HasPrefix(body.Image, host+"/"):
		body.Image = host + "/" + body.Image
	}
	b, err := r.hosting().NamedBuild(r.context(), a.config.Env, r.id)
	if err != nil {
		return nil, err
	} else if b.Size != 0 {
		return nil, limits.Field("buildId", errors.New("is a build from an upload; run it with runBuild"))
	}
	return nil, a.pourRun(r, &b, body.Image)
}

// pourRun starts a run, which needs no reader, and answers with its output.
func (a *API) pourRun(r *request, b *hosting.NamedBuild, image string) error {
	output, err := r.hosting().RunNamedBuild(r.context(), a.Streams.Context(), b, image)
	if err != nil {
		return err
	}
	offset, recheck := int64(0), a.Keys.Recheck(httpio.Bearer(r.http), r.key, r.fleet)
	return a.Streams.Pour(r.http, streamType, func(ctx context.Context) (text []byte, err error) {
		patience, cancel := context.WithTimeout(ctx, buildQuiet)
		defer cancel()
		var ended bool
		switch text, offset, ended = output.After(patience, offset); {
		case len(text) > 0:
			return text, recheck()
		case ended:
			err = io.EOF
		}
		return []byte("usher: still building\n"), cmp.Or(err, ctx.Err())
	})
}
