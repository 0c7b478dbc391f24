package hathora

import "net/http"

func discoveryRoutes() []route {
	return []route{
		{"GET", "/discovery/v1/ping", anyone, http.StatusOK, (*API).listPingEndpoints},
		{"GET", "/discovery/v2/ping", anyone, http.StatusOK, (*API).listPingEndpoints},
	}
}

// pingEndpoint is a region's echo. It names no scheme: clients take it to be wss.
type pingEndpoint struct {
	Region string `json:"region"`
	Host   string `json:"host"`
	Port   int    `json:"port"`
}

func (a *API) listPingEndpoints(r *request) (any, error) {
	regions, err := a.Pool.Regions(r.context())
	if err != nil {
		return nil, err
	}
	endpoints := []pingEndpoint{}
	for _, region := range regions {
		if a.regions.has(region.Name) {
			endpoints = append(endpoints, pingEndpoint{Region: region.Name, Host: region.Host, Port: region.Port})
		}
	}
	return endpoints, nil
}
