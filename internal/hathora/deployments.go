package hathora

import "github.com/usher-rooms/usher/internal/store"

func deploymentRoutes() []route { return []route{} }

func (a *API) latestDeploymentWithBuild(*request, store.Fleet) (any, error) { return nil, nil }
