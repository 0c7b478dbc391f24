package cli

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var transports = []api.Transport{api.TransportTCP, api.TransportUDP, api.TransportTLS, api.TransportWS, api.TransportWSS}

// deploymentFlags has a flag for each field but the command. A flag that is left out leaves its field empty.
func deploymentFlags(d *api.DeploymentRequest) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	filterFlag(flags, &d.Image, "image", "run this container `IMAGE`")
	filterFlag(flags, &d.Build, "build", "run the build with this `ID`, which was uploaded before")
	filterFlag(flags, &d.BaseImage, "base-image", "in a container, put files that have no Dockerfile on this `IMAGE` (default: an empty one)")
	choiceFlag(flags, &d.Runtime, "runtime", "run a build only on machines of this `KIND`: process, container or kubernetes", api.RuntimeProcess, api.RuntimeContainer, api.RuntimeKubernetes)
	choiceFlag(flags, &d.Activate, "activate", "`WHEN` the version becomes current: when_ready (the default), after_trial, now or manual",
		api.ActivateWhenReady, api.ActivateAfterTrial, api.ActivateNow, api.ActivateManual)
	choiceFlag(flags, &d.Transport, "transport", "the `PROTOCOL` of the players: tcp (the default), udp, tls, ws or wss", transports...)
	choiceFlag(flags, &d.OnCrash, "on-crash", "`WHAT` a crash does to rooms: destroy (the default without --persist) or suspend", api.CrashDestroy, api.CrashSuspend)

	parsedFlag(flags, &d.Port, "port", "the fixed `PORT` inside a container (default: the one in $PORT)", parsePortNumber)
	flags.Func("extra-port", "a further port, as `NAME[=PORT][/PROTOCOL]`; may be repeated", func(text string) error {
		port, err := parseExtraPort(text)
		d.ExtraPorts = append(d.ExtraPorts, port)
		return err
	})
	optionalFlag(flags, &d.RoomsPerProcess, "rooms-per-process", "a process holds `N` rooms (default 1)", parseCount)
	optionalFlag(flags, &d.Capacity, "capacity", "a room has `N` seats (default 16)", parseCount)
	teamFlags(flags, &d.Teams)
	optionalFlag(flags, &d.MaxProcesses, "max-processes", "the fleet has at most `N` processes (default 100)", parseCount)
	optionalFlag(flags, &d.StartTimeoutMS, "start-timeout", "a process has this `DURATION` to become ready (default 100s)", parseMS)
	optionalFlag(flags, &d.IdleTimeoutMS, "idle-timeout", "a process that is unused for this `DURATION` stops; 0 is never (default 5m)", parseMS)
	optionalFlag(flags, &d.StopGraceMS, "stop-grace", "a process that is asked to stop is killed after this `DURATION` (default 10s)", parseMS)

	positiveFlag(flags, &d.MemoryMB, "memory-mb", "a process takes `N` MB of memory")
	flags.Func("cpu", "a process takes this many `CORES`, such as 0.5", func(text string) (err error) {
		if d.CPU, err = strconv.ParseFloat(text, 64); err != nil || d.CPU < 0 || math.IsNaN(d.CPU) || math.IsInf(d.CPU, 0) {
			return errors.New("it is not a number of cores, such as 0.5 or 2")
		}
		return nil
	})
	d.Env, d.Warm = map[string]string{}, map[string]int{}
	flags.Func("var", "give processes a variable, as `NAME=VALUE`, or as NAME to pass on yours, which suits a secret; may be repeated", func(pair string) error {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		if d.Env[name] = value; name == "" || !found {
			return errors.New("it is neither NAME=VALUE nor the name of a variable that is set")
		}
		return nil
	})
	warmFlag(flags, d.Warm)
	parsedFlag(flags, &d.WarmPercent, "warm-percent", warmPercentUsage, parseCount)
	parsedFlag(flags, &d.WarmMax, "warm-max", warmMaxUsage, parseCount)
	listFlag(flags, &d.Templates, "template", "fill the placeholders in this `FILE` of the build; may be repeated")
	listFlag(flags, &d.Persist, "persist", "keep this `PATH` of the working folder while a room is suspended; may be repeated")
	flags.BoolVar(&d.FollowsRoomsFile, "follows-rooms-file", false, "the server learns later rooms from USHER_ROOMS_FILE, so a warm one may take a room with a config")
	controlFlags{&d.StopSignal, &d.StopInput, &d.KickInput, &d.ReadyLog, &d.Query, &d.Agones}.define(flags)
	d.Labels = pairsFlag(flags, "label", "note `KEY=VALUE` on the version, such as its commit; may be repeated")
	return flags
}

// controlFlags are the ways to steer a server with no SDK, in a deployment and under `usher run`.
type controlFlags struct {
	stopSignal, stopInput, kickInput, readyLog *string
	query                                      *api.QueryProtocol
	agones                                     *bool
}

func (c controlFlags) define(flags *pflag.FlagSet) {
	filterFlag(flags, c.stopSignal, "stop-signal", "ask the server to stop with this `SIGNAL` (default: an image's own, or SIGTERM)")
	filterFlag(flags, c.stopInput, "stop-input", "ask the server to stop with this `LINE` on its console, such as quit")
	filterFlag(flags, c.kickInput, "kick-input", "remove a player with this `LINE` on the console, such as 'kick {player}'")
	filterFlag(flags, c.readyLog, "ready-log", "the server is ready once a line of its output matches this `REGEXP`")
	choiceFlag(flags, c.query, "query", "ask the server for its players in this `PROTOCOL`: a2s or quake3", api.QueryA2S, api.QueryQuake3)
	flags.BoolVar(c.agones, "agones", false, "serve the Agones SDK protocol to the server, which is then ready when it says so")
}

func parsePortNumber(text string) (int, error) {
	if text == "{port}" {
		return 0, errors.New("the server's own arguments go after --")
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("a port is a number from 1 to 65535")
	}
	return int(port), nil
}

func parseExtraPort(text string) (port api.NamedPort, err error) {
	text, transport, _ := strings.Cut(text, "/")
	name, number, fixed := strings.Cut(text, "=")
	if limits.CheckName(name) != nil {
		return port, errors.New("it is not NAME[=PORT][/PROTOCOL], such as query=27015/udp")
	}
	port = api.NamedPort{Name: name, Transport: api.Transport(transport)}
	if fixed {
		port.Port, err = parsePortNumber(number)
	}
	return port, errors.Join(err, limits.OneOf(port.Transport, transports...))
}
