package hathora

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Hathora's limits on a deployment, and the time after which it stopped an idle process.
const (
	mostEnvEntries      = 100
	mostAdditionalPorts = 2
	mostRoomsPerProcess = 10_000
	idleTimeoutMS       = 300_000
)

var portNameForm = regexp.MustCompile(`^[a-z][a-z0-9-]{0,99}$`)

type envEntry struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type containerPort struct {
	Name      string        `json:"name"`
	Port      int           `json:"port"`
	Transport api.Transport `json:"transportType"`
}

type deploymentConfig struct {
	BuildID         string          `json:"buildId"`
	Tag             string          `json:"deploymentTag"`
	IdleTimeout     *bool           `json:"idleTimeoutEnabled"`
	Env             []envEntry      `json:"env"`
	RoomsPerProcess int             `json:"roomsPerProcess"`
	Port            int             `json:"containerPort"`
	Transport       api.Transport   `json:"transportType"`
	ExtraPorts      []containerPort `json:"additionalContainerPorts"`
	CPU             float64         `json:"requestedCPU"`
	MemoryMB        int             `json:"requestedMemoryMB"`
	GPU             float64         `json:"requestedGPU"`
	ExperimentalGPU float64         `json:"experimentalRequestedGPU"`
	// FleetID is taken and not used: all apps share the pool of machines.
	FleetID string `json:"fleetId"`
}

// check refuses in Hathora's words what hosting would refuse in its own, and what only Hathora refused.
func (c *deploymentConfig) check() error {
	const mostCPU, mostMemoryMB = 1024, 16 << 20
	switch {
	case c.BuildID == "":
		return limits.Field("buildId", limits.ErrMissing)
	case c.IdleTimeout == nil:
		return limits.Field("idleTimeoutEnabled", limits.ErrMissing)
	case c.GPU != 0 || c.ExperimentalGPU != 0:
		return limits.Field("requestedGPU", errors.New("usher grants no GPUs; leave it out"))
	case c.CPU < 0.01 || c.CPU > mostCPU:
		return limits.Field("requestedCPU", fmt.Errorf("%v is not from 0.01 to %d cores", c.CPU, mostCPU))
	case len(c.Env) > mostEnvEntries:
		return limits.Field("env", fmt.Errorf("has more than %d entries", mostEnvEntries))
	case slices.ContainsFunc(c.Env, func(e envEntry) bool { return e.Name == "USHER_KEY" || e.Name == "USHER_URL" }):
		return limits.Field("env", errors.New("usher sets USHER_KEY and USHER_URL itself; give your own under other names"))
	case len(c.ExtraPorts) > mostAdditionalPorts:
		return limits.Field("additionalContainerPorts", fmt.Errorf("has more than %d", mostAdditionalPorts))
	}
	return cmp.Or(
		checkLength("deploymentTag", c.Tag, tagLength),
		limits.Field("roomsPerProcess", limits.CheckRange(int64(c.RoomsPerProcess), 1, mostRoomsPerProcess)),
		limits.Field("requestedMemoryMB", limits.CheckRange(int64(c.MemoryMB), 1, mostMemoryMB)),
		limits.Field("containerPort", limits.CheckRange(int64(c.Port), 1, limits.Port)),
		limits.Field("transportType", checkContainerTransport(c.Transport)),
		c.checkExtraPorts(),
	)
}

func checkContainerTransport(t api.Transport) error {
	if t == "" {
		return limits.ErrMissing
	}
	return limits.OneOf(t, api.TransportTCP, api.TransportUDP, api.TransportTLS)
}

func (c *deploymentConfig) checkExtraPorts() error {
	earlier := []containerPort{{Name: "default", Port: c.Port, Transport: c.Transport}}
	for i, port := range c.ExtraPorts {
		at := fmt.Sprintf("additionalContainerPorts[%d]", i)
		if !portNameForm.MatchString(port.Name) {
			return limits.Field(at+".name", fmt.Errorf("%s is not 1 to 100 of a-z 0-9 -, starting with a letter", limits.Quote(port.Name)))
		} else if err := cmp.Or(
			limits.Field(at+".port", limits.CheckRange(int64(port.Port), 1, limits.Port)),
			limits.Field(at+".transportType", checkContainerTransport(port.Transport)),
		); err != nil {
			return err
		} else if slices.ContainsFunc(earlier, port.clashesWith) {
			return limits.Field(at, errors.New("has the name or the port of another"))
		}
		earlier = append(earlier, port)
	}
	return nil
}

func (p containerPort) clashesWith(q containerPort) bool {
	return p.Name == q.Name || p.Port == q.Port && (p.Transport == api.TransportUDP) == (q.Transport == api.TransportUDP)
}

// native returns all of the deployment but what its build and its app decide.
func (c *deploymentConfig) native() api.DeploymentRequest {
	wanted := api.DeploymentRequest{
		Runtime: api.RuntimeContainer, Activate: api.ActivateNow, OnCrash: api.CrashSuspend, IdleTimeoutMS: new(int64(0)),
		Port: c.Port, Transport: c.Transport, RoomsPerProcess: &c.RoomsPerProcess, CPU: c.CPU, MemoryMB: c.MemoryMB, Env: map[string]string{},
	}
	if *c.IdleTimeout {
		*wanted.IdleTimeoutMS = idleTimeoutMS
	}
	for _, entry := range c.Env {
		wanted.Env[entry.Name] = entry.Value
	}
	for _, port := range c.ExtraPorts {
		wanted.ExtraPorts = append(wanted.ExtraPorts, api.NamedPort{Name: port.Name, Port: port.Port, Transport: port.Transport})
	}
	return wanted
}
