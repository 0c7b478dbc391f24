package hosting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// The limits on a deployment.
const (
	mostArguments   = 256
	mostVariables   = 256
	mostTextBytes   = 64 << 10
	mostLabels      = 32
	mostLabelBytes  = 8 << 10
	mostExtraPorts  = 16
	mostRooms       = 10_000
	mostWarm        = 5000
	mostWarmPercent = 1000
	mostProcesses   = 1_000_000
	mostCPU         = 1024
	mostMemoryMB    = 16 << 20
	longestStopTime = 24 * 3600 * 1000
)

var (
	imageName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:/@\[\]-]{0,511}$`)
	portName   = regexp.MustCompile(`^[a-z][a-z0-9-]{0,99}$`)
	transports = []api.Transport{api.TransportTCP, api.TransportUDP, api.TransportTLS, api.TransportWS, api.TransportWSS}
)

func or[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

func lower[T ~string](value, otherwise T) T {
	return cmp.Or(T(strings.ToLower(string(value))), otherwise)
}

// withoutZeros leaves out the numbers that a serialiser has filled with 0. No process has 0 rooms, so
// that 0 shows such a serialiser. In any other request a 0 is meant.
func withoutZeros(r api.DeploymentRequest) *api.DeploymentRequest {
	if or(r.RoomsPerProcess, 1) == 0 {
		r.RoomsPerProcess, r.Capacity, r.MaxProcesses = nil, unlessZero(r.Capacity), unlessZero(r.MaxProcesses)
		r.StartTimeoutMS, r.IdleTimeoutMS, r.StopGraceMS = unlessZero(r.StartTimeoutMS), unlessZero(r.IdleTimeoutMS), unlessZero(r.StopGraceMS)
	}
	return &r
}

func unlessZero[T int | int64](n *T) *T {
	if or(n, 0) == 0 {
		return nil
	}
	return n
}

// complete fills in a request's defaults, and checks the result.
func complete(r *api.DeploymentRequest) (api.Deployment, error) {
	r = withoutZeros(*r)
	d := api.Deployment{
		Command: append([]string{}, r.Command...), Image: r.Image, Build: r.Build, BaseImage: r.BaseImage,
		Runtime: lower(r.Runtime, ""), Activate: lower(r.Activate, api.ActivateWhenReady),
		Port: r.Port, Transport: lower(r.Transport, api.TransportTCP), ExtraPorts: []api.NamedPort{},
		RoomsPerProcess: or(r.RoomsPerProcess, 1), Capacity: or(r.Capacity, 16),
		StartTimeoutMS: or(r.StartTimeoutMS, 100_000), IdleTimeoutMS: or(r.IdleTimeoutMS, 300_000), StopGraceMS: or(r.StopGraceMS, 10_000),
		OnCrash: lower(r.OnCrash, api.CrashDestroy),
		Env:     r.Env, CPU: r.CPU, MemoryMB: r.MemoryMB, Warm: r.Warm, WarmPercent: r.WarmPercent, WarmMax: r.WarmMax, MaxProcesses: or(r.MaxProcesses, 100),
		Labels:    map[string]string{},
		StopInput: r.StopInput, KickInput: r.KickInput, Query: lower(r.Query, ""), ReadyLog: r.ReadyLog, FollowsRoomsFile: r.FollowsRoomsFile, Agones: r.Agones,
		Templates: cleanPaths(r.Templates), Persist: cleanPaths(r.Persist), StopSignal: console.SignalName(r.StopSignal),
	}
	if len(d.Persist) > 0 {
		d.OnCrash = lower(r.OnCrash, api.CrashSuspend)
	}
	for _, port := range r.ExtraPorts {
		port.Transport = lower(port.Transport, api.TransportTCP)
		d.ExtraPorts = append(d.ExtraPorts, port)
	}
	maps.Copy(d.Labels, r.Labels)
	if d.Env == nil {
		d.Env = map[string]string{}
	}
	if d.Warm == nil {
		d.Warm = map[string]int{}
	}
	teamsErr := addTeams(&d, r)
	return d, cmp.Or(teamsErr, checkProgram(&d), checkPorts(&d), checkNumbers(&d), checkControl(&d), checkFiles(&d),
		limits.Field("env", checkVariables(d.Env)), limits.Field("warm", checkWarm(&d)), checkShare(&d), limits.Field("labels", checkLabels(d.Labels)))
}

func addTeams(d *api.Deployment, r *api.DeploymentRequest) (err error) {
	if len(r.Teams) == 0 {
		return nil
	} else if d.Query != "" {
		return limits.Field("teams", errors.New("cannot go with query, which counts players and cannot tell who is on which team"))
	}
	d.Teams = r.Teams
	d.Capacity, err = limits.NewTeamCapacity("", r.Teams, or(r.Capacity, 0))
	return err
}

// onlyRuntime returns the one runtime that can run a deployment, or "" when both can.
func onlyRuntime(d *api.Deployment) api.Runtime {
	switch {
	case d.Build == "" && d.Image == "":
		return api.RuntimeProcess
	case d.Image != "" || len(d.Command) == 0:
		return api.RuntimeContainer
	}
	return ""
}

func checkProgram(d *api.Deployment) error {
	image := func(name string) error {
		if !imageName.MatchString(name) {
			return fmt.Errorf("%s is not the name of an image", limits.Quote(name))
		}
		return nil
	}
	switch only, joined := onlyRuntime(d), strings.Join(d.Command, ""); {
	case len(d.Command) == 0 && d.Image == "" && d.Build == "":
		return limits.Field("body", errors.New("needs a command, an image or a build"))
	case d.Image != "" && d.Build != "":
		return limits.Field("image", errors.New("cannot go with build; to put a build's files on an image, send it as base_image"))
	case d.BaseImage != "" && d.Build == "":
		return limits.Field("base_image", errors.New("goes only with a build"))
	case len(d.Command) > 0 && d.Command[0] == "":
		return limits.Field("command[0]", errors.New("must name a program"))
	case len(d.Command) > mostArguments || len(joined) > mostTextBytes || strings.Contains(joined, "\x00"):
		return limits.Field("command", fmt.Errorf("must be at most %d strings of %d bytes together, with no NUL", mostArguments, mostTextBytes))
	case d.Runtime == api.RuntimeProcess && only == api.RuntimeContainer:
		return limits.Field("runtime", errors.New("a plain process needs a command, and cannot run an image"))
	case d.Runtime == api.RuntimeKubernetes && agentapi.NotInPod(d) != "":
		return limits.Field("runtime", errors.New(agentapi.NotInPod(d)))
	case d.Runtime == api.RuntimeContainer && only == api.RuntimeProcess:
		return limits.Field("runtime", errors.New("a container needs an image or a build"))
	}
	return cmp.Or(
		limits.Field("image", limits.Optional(image, d.Image)),
		limits.Field("base_image", limits.Optional(image, d.BaseImage)),
		limits.Field("runtime", limits.OneOf(d.Runtime, api.RuntimeProcess, api.RuntimeContainer, api.RuntimeKubernetes)),
		limits.Field("activate", limits.OneOf(d.Activate, api.ActivateWhenReady, api.ActivateAfterTrial, api.ActivateNow, api.ActivateManual)),
		limits.Field("on_crash", limits.OneOf(d.OnCrash, api.CrashDestroy, api.CrashSuspend)),
	)
}

func checkPorts(d *api.Deployment) error {
	if err := cmp.Or(
		limits.Field("port", limits.CheckRange(int64(d.Port), 0, limits.Port)),
		limits.Field("transport", limits.OneOf(d.Transport, transports...)),
		checkExtraPorts(d.ExtraPorts),
	); err != nil {
		return err
	}
	all := append([]api.NamedPort{{Port: d.Port, Transport: d.Transport}}, d.ExtraPorts...)
	for i, port := range all {
		for _, earlier := range all[:i] {
			if port.Port != 0 && port.Port == earlier.Port && (port.Transport == api.TransportUDP) == (earlier.Transport == api.TransportUDP) {
				return limits.Field(fmt.Sprintf("extra_ports[%d].port", i-1), fmt.Errorf("%d is there twice", port.Port))
			}
		}
	}
	for name := range placeholder.NewUses(d.Command...).Names {
		if port, isExtra := strings.CutPrefix(name, "port."); isExtra && !slices.ContainsFunc(d.ExtraPorts, func(p api.NamedPort) bool { return p.Name == port }) {
			return limits.Field("command", fmt.Errorf("%s names none of extra_ports", limits.Quote("{"+name+"}")))
		}
	}
	return nil
}

func checkExtraPorts(ports []api.NamedPort) error {
	if len(ports) > mostExtraPorts {
		return limits.Field("extra_ports", fmt.Errorf("has more than %d", mostExtraPorts))
	}
	for i, port := range ports {
		field := fmt.Sprintf("extra_ports[%d].", i)
		if !portName.MatchString(port.Name) {
			return limits.Field(field+"name", fmt.Errorf("%s is not 1 to 100 of a-z 0-9 -, starting with a letter", limits.Quote(port.Name)))
		} else if slices.ContainsFunc(ports[:i], func(p api.NamedPort) bool { return p.Name == port.Name }) {
			return limits.Field(field+"name", fmt.Errorf("%s is there twice", port.Name))
		} else if err := cmp.Or(
			limits.Field(field+"port", limits.CheckRange(int64(port.Port), 0, limits.Port)),
			limits.Field(field+"transport", limits.OneOf(port.Transport, transports...)),
		); err != nil {
			return err
		}
	}
	return nil
}

func checkNumbers(d *api.Deployment) error {
	var cpuErr error
	if d.CPU != 0 && !(d.CPU >= 0.01 && d.CPU <= mostCPU) {
		cpuErr = fmt.Errorf("%v is not from 0.01 to %d cores", d.CPU, mostCPU)
	}
	return cmp.Or(
		limits.Field("rooms_per_process", limits.CheckRange(int64(d.RoomsPerProcess), 1, mostRooms)),
		limits.Field("capacity", limits.CheckRange(int64(d.Capacity), 0, limits.Capacity)),
		limits.Field("start_timeout_ms", limits.CheckDuration(d.StartTimeoutMS)),
		limits.Field("idle_timeout_ms", limits.CheckDurationOrOff(d.IdleTimeoutMS)),
		limits.Field("stop_grace_ms", limits.CheckRange(d.StopGraceMS, 0, longestStopTime)),
		limits.Field("cpu", cpuErr),
		limits.Field("memory_mb", limits.CheckRange(int64(d.MemoryMB), 0, mostMemoryMB)),
		limits.Field("max_processes", limits.CheckLimit(int64(d.MaxProcesses), 1, mostProcesses)),
	)
}

// checkVariables quotes no value, since one may be a secret.
func checkVariables(env map[string]string) error {
	size := 0
	for name, value := range env {
		if name == "" || strings.Contains(name, "=") || limits.CheckText(name) != nil {
			return errors.New("a name must be 1 to 128 bytes, with no = and no control character")
		} else if strings.Contains(value, "\x00") {
			return fmt.Errorf("the value of %s holds a NUL", limits.Quote(name))
		}
		size += len(name) + len(value)
	}
	if len(env) > mostVariables || size > mostTextBytes {
		return fmt.Errorf("has %d variables of %d bytes, and the limits are %d and %d", len(env), size, mostVariables, mostTextBytes)
	}
	return nil
}

func checkLabels(labels map[string]string) error {
	size := 0
	for name, value := range labels {
		if name == "" || limits.CheckText(name) != nil {
			return errors.New("a name must be 1 to 128 bytes, with no control character")
		}
		size += len(name) + len(value)
	}
	if len(labels) > mostLabels || size > mostLabelBytes {
		return fmt.Errorf("has %d labels of %d bytes, and the limits are %d and %d", len(labels), size, mostLabels, mostLabelBytes)
	}
	return nil
}

func checkWarm(d *api.Deployment) error {
	total := 0
	for region, count := range d.Warm {
		if err := cmp.Or(limits.CheckName(region), limits.CheckRange(int64(count), 0, mostWarm)); err != nil {
			return err
		}
		total += count
	}
	switch {
	case len(d.Warm) > limits.Regions:
		return fmt.Errorf("has more than %d regions", limits.Regions)
	case total > mostWarm:
		return fmt.Errorf("asks for %d processes, and the limit is %d", total, mostWarm)
	case total > d.MaxProcesses:
		return fmt.Errorf("asks for %d processes, and max_processes is %d", total, d.MaxProcesses)
	}
	return nil
}

func checkShare(d *api.Deployment) error {
	if d.WarmPercent > 0 && len(d.Warm) == 0 {
		return limits.Field("warm_percent", errors.New("is for the regions that warm names, and it names none"))
	}
	return checkShareRange(d.WarmPercent, d.WarmMax)
}

func checkShareRange(percent, most int) error {
	return cmp.Or(limits.Field("warm_percent", limits.CheckRange(int64(percent), 0, mostWarmPercent)), limits.Field("warm_max", limits.CheckRange(int64(most), 0, mostWarm)))
}
