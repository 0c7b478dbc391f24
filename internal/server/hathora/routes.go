package hathora

import "slices"

// route is one operation. status is that of a success, which the SDK must find exactly.
type route struct {
	method, path string
	access       access
	status       int
	handle       handler
}

// handler returns what is sent as JSON, or nil if there is no body or it has written that itself.
type handler func(*API, *request) (any, error)

// routes lists the API. A request takes the first that fits, so the busiest come first.
func routes() []route { return append(servedRoutes(), unservedRoutes()...) }

func servedRoutes() []route {
	return slices.Concat(
		roomRoutes(), lobbyRoutes(), loginRoutes(), discoveryRoutes(), processRoutes(), logRoutes(),
		deploymentRoutes(), buildRoutes(), appRoutes(),
	)
}

// Route describes an operation that is served, for the test that tries each one's guards.
type Route struct {
	Method, Path              string
	ForPlayers, ForDevelopers bool
}

// Routes lists the operations that are served.
func Routes() (all []Route) {
	for _, r := range servedRoutes() {
		all = append(all, Route{r.method, r.path, r.access.forPlayers(), roles[r.access] != nil})
	}
	return all
}
