package loadtest

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/usher-rooms/usher/registry/client"
)

// Scenario names a kind of load.
type Scenario string

// The scenarios.
const (
	// Steady holds rooms whose players come and go.
	Steady Scenario = "steady"
	// Churn also ends each match after ten beats, and starts another under a new name.
	Churn Scenario = "churn"
	// Rush sends reservations beside the beats.
	Rush Scenario = "rush"
	// Silence has half of the servers fall silent at once, and lasts until their rooms are gone.
	Silence Scenario = "silence"
	// Reconnect has every server beat at the same moment on a new connection, a third of the way through.
	Reconnect Scenario = "reconnect"
	// Hosted makes rooms on simulated machines, and replaces each after ten intervals.
	Hosted Scenario = "hosted"
	// Ramp raises the rooms in ten steps, until one has a stale room, an error or a p99 over 100 ms.
	Ramp Scenario = "ramp"
)

// Scenarios lists them all.
var Scenarios = []Scenario{Steady, Churn, Rush, Silence, Reconnect, Hosted, Ramp}

// Options describes a run. Begin with [Defaults]: a zero here is a zero.
type Options struct {
	Scenario Scenario
	// Key is an admin's, and not confined to an environment.
	URL, Key string
	// Rooms is how many are held, over all Fleets. A ramp ends there.
	Rooms int
	// RoomsPerBeat is the rooms of one server, or of one hosted process.
	RoomsPerBeat int
	// Interval is between two beats of a server. A room is stale after three, and removed after six.
	Interval time.Duration
	// Duration is that of the measured part, or of each step of a ramp.
	Duration time.Duration
	Fleets   int
	// Players is how many are connected to each room.
	Players int
	// Changed is the share of reports in which a player is replaced.
	Changed float64
	// Reservations is how many are sent in a second.
	Reservations int
	// Connections bounds those for beats. Reservations have as many again.
	Connections int
	Seed        uint64
	// OnProgress, if set, is called about once a second and when the phase changes, one call at a time.
	OnProgress func(Progress)

	// Tests set these, to be quick and yet safe on a busy machine.
	staleAfter, timeout, rampP99 time.Duration
	tls                          *tls.Config
}

// Defaults returns a scenario's options, but for the URL and key.
func Defaults(scenario Scenario) Options {
	o := Options{
		Scenario: scenario, Rooms: 10_000, RoomsPerBeat: 20, Interval: 5 * time.Second, Duration: 30 * time.Second,
		Fleets: 1, Players: 4, Changed: 0.1, Connections: 256, Seed: 1,
	}
	switch scenario {
	case Rush:
		o.Reservations = 1000
	case Silence:
		o.Reservations = 100
	case Hosted:
		o.Rooms, o.RoomsPerBeat = 1000, 1
	case Ramp:
		o.Rooms, o.Duration = 1_000_000, 20*time.Second
	}
	return o
}

const (
	mostRooms, mostHostedRooms = 10_000_000, 20_000
	// These are usher's own limits.
	mostInBeat, mostSeats, mostFleets, mostBodyBytes = 1000, 10_000, 1000, 4 << 20

	rampSteps = 10
)

// Check finds all bad input that can be found with no request. It names an option as the command's flag does.
func (o Options) Check() error {
	if !slices.Contains(Scenarios, o.Scenario) {
		return fmt.Errorf("there is no scenario %q; take one of %v", o.Scenario, Scenarios)
	}
	_, badAddress := client.New(client.Options{URL: o.URL, Key: o.Key})
	if err := cmp.Or(
		badAddress,
		within("--rooms", o.Rooms, 1, mostRooms),
		within("--rooms-per-beat", o.RoomsPerBeat, 1, mostInBeat),
		within("--interval", o.Interval, 100*time.Millisecond, time.Minute),
		within("--duration", o.Duration, 100*time.Millisecond, 24*time.Hour),
		within("--fleets", o.Fleets, 1, mostFleets),
		within("--players", o.Players, 0, mostSeats-leastFreeSeats),
		within("--changed", o.Changed, 0, 1),
		within("--reservations", o.Reservations, 0, 1_000_000),
		within("--connections", o.Connections, 1, 10_000),
	); err != nil {
		return err
	}
	return o.checkTogether()
}

func (o Options) checkTogether() error {
	const roomBytes, playerBytes = 400, 32
	switch {
	case o.Key == "":
		return errors.New("--key: an admin key is required")
	case o.Fleets > o.servers():
		return fmt.Errorf("--fleets: %d fleets need a server each, and --rooms and --rooms-per-beat make %d", o.Fleets, o.servers())
	case o.RoomsPerBeat*(roomBytes+o.Players*playerBytes) > mostBodyBytes:
		return fmt.Errorf("--players: a beat of %d rooms with %d each could pass usher's limit of 4 MiB", o.RoomsPerBeat, o.Players)
	case o.Players == 0 && o.Changed > 0 && o.Scenario != Hosted:
		return errors.New("--changed: a change replaces a player, so it must be 0 with no --players")
	case o.Scenario == Churn && o.RoomsPerBeat > mostInBeat/2:
		return fmt.Errorf("--rooms-per-beat: churn takes at most %d, since a beat also carries the rooms that have ended", mostInBeat/2)
	case o.Scenario == Rush && o.Reservations == 0:
		return errors.New("--reservations: a rush needs at least 1")
	case o.Scenario == Silence && o.servers() < 2:
		return errors.New("--rooms: silence needs two servers, so more rooms than --rooms-per-beat")
	case o.Scenario == Hosted && o.Rooms > mostHostedRooms:
		return fmt.Errorf("--rooms: hosted takes at most %d", mostHostedRooms)
	case o.Scenario == Hosted && o.Reservations > 0:
		return errors.New("--reservations: hosted sends none; rush does")
	case o.Players+o.freeSeats() > mostSeats:
		return fmt.Errorf("--reservations: %d a second need more seats than the rooms can have; raise --rooms", o.Reservations)
	}
	return nil
}

func within[T int | float64 | time.Duration](flag string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("%s: %v is not from %v to %v", flag, value, least, most)
}

func (o Options) servers() int { return (o.Rooms + o.RoomsPerBeat - 1) / o.RoomsPerBeat }

// staleWindow is also how long a seat is held. Both are as in a fleet's defaults at the default interval.
func (o Options) staleWindow() time.Duration { return cmp.Or(o.staleAfter, 3*o.Interval) }

// fewestServers is how many beat when the fewest do.
func (o Options) fewestServers() int {
	switch o.Scenario {
	case Silence:
		return o.servers() / 2
	case Ramp:
		return max(1, o.servers()/rampSteps)
	}
	return o.servers()
}

const leastFreeSeats = 4

// freeSeats is what a room has beside its players: twice what reservations hold, so that no_room is a fault.
func (o Options) freeSeats() int {
	held := float64(o.Reservations) * o.staleWindow().Seconds()
	return max(leastFreeSeats, int(math.Ceil(2*held/float64(min(o.Rooms, o.fewestServers()*o.RoomsPerBeat)))))
}

// Operations names what a run measures.
func (o Options) Operations() []string {
	names := []string{"beat"}
	switch o.Scenario {
	case Hosted:
		return []string{"create", "ready", "delete"}
	case Reconnect:
		names = append(names, "reconnect")
	}
	if o.Reservations > 0 {
		names = append(names, "reserve")
	}
	return names
}

func (o Options) flags() map[string]string {
	values := map[string]any{
		"rooms": o.Rooms, "rooms-per-beat": o.RoomsPerBeat, "interval": o.Interval, "duration": o.Duration, "fleets": o.Fleets, "connections": o.Connections,
	}
	if o.Scenario != Hosted {
		values["players"], values["changed"], values["reservations"], values["seed"] = o.Players, o.Changed, o.Reservations, o.Seed
	}
	flags := map[string]string{}
	for name, value := range values {
		flags[name] = fmt.Sprint(value)
	}
	return flags
}
