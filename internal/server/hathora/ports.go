package hathora

import "github.com/usher-rooms/usher/registry/api"

// exposedPort is where players reach a process.
type exposedPort struct {
	Name          string        `json:"name"`
	Host          string        `json:"host"`
	Port          int           `json:"port"`
	TransportType api.Transport `json:"transportType"`
}

func exposedPorts(host string, port int, transport api.Transport, extra []api.NamedPort) (main *exposedPort, additional []exposedPort) {
	additional = make([]exposedPort, len(extra))
	for i, p := range extra {
		additional[i] = exposedPort{p.Name, host, p.Port, transportType(p.Transport)}
	}
	return &exposedPort{"default", host, port, transportType(transport)}, additional
}

// transportType names what a WebSocket runs over, since Hathora has no word for one.
func transportType(transport api.Transport) api.Transport {
	switch transport {
	case api.TransportWS:
		return api.TransportTCP
	case api.TransportWSS:
		return api.TransportTLS
	}
	return transport
}
