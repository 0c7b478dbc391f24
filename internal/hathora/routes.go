package hathora

import "slices"

// route is one operation. status is that of a success, which the SDK must find exactly.
type route struct {
	method, path string
	access       access
	status       int
	handle       func(*API, *request) (any, error)
}

// routes lists the API. A request takes the first that fits, so the busiest come first.
func routes() []route {
	return slices.Concat(
		roomRoutes(), lobbyRoutes(), loginRoutes(), discoveryRoutes(), processRoutes(), logRoutes(),
		deploymentRoutes(), buildRoutes(), appRoutes(), unservedRoutes(),
	)
}
