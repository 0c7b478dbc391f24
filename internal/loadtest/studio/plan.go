package studio

import (
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// plan is what the studio runs in one environment.
type plan struct {
	// operator names the key with which incidents are handled.
	env, operator string
	fleets        []fleetPlan
}

type fleetPlan struct {
	game
	build    string
	settings *api.FleetUpdate
	// regions has an entry for each server, and slots is how many matches one runs at once.
	regions    []region
	slots      int
	partyEvery time.Duration
	incidents  []incident
	// flaky gives the last server a network that is down most of the time.
	flaky bool
	// skip, if set, ends a match's stage early.
	skip <-chan struct{}
}

type game struct {
	name, transport        string
	capacity, largestParty int
	modes, maps            []string
	stages                 []stage
}

// stage is a part of a match.
type stage struct {
	studioState string
	phase       api.Phase
	lasts       time.Duration
}

// A region's addresses are from the ranges that are kept for documentation.
type region struct{ name, city, network string }

var (
	frankfurt = region{"eu-central", "fra", "203.0.113"}
	virginia  = region{"us-east", "iad", "198.51.100"}
	oregon    = region{"us-west", "pdx", "198.51.100"}
	tokyo     = region{"ap-northeast", "nrt", "192.0.2"}
)

const (
	open, locked, closing = api.PhaseOpen, api.PhaseSelfClosed, api.PhaseClosing
	second                = time.Second
)

var (
	ironclad = game{
		name: "ironclad", transport: "udp", capacity: 10, largestParty: 3,
		modes: []string{"capture", "payload", "deathmatch"}, maps: []string{"foundry", "dry-dock", "citadel", "salt-flats"},
		stages: []stage{{"warmup", open, 25 * second}, {"in_match", open, 200 * second}, {"scoreboard", closing, 25 * second}},
	}
	driftKings = game{
		name: "drift-kings", transport: "udp", capacity: 8, largestParty: 3,
		modes: []string{"grand-prix", "time-trial"}, maps: []string{"coast-road", "old-town", "summit-pass"},
		stages: []stage{{"on_grid", open, 80 * second}, {"racing", locked, 85 * second}, {"podium", closing, 20 * second}},
	}
	harborTown = game{
		name: "harbor-town", transport: "wss", capacity: 24, largestParty: 4,
		modes: []string{"social", "trading"}, maps: []string{"market", "lighthouse", "boardwalk"},
		stages: []stage{{"dawn", open, 45 * second}, {"daytime", open, 1200 * second}, {"nightfall", closing, 25 * second}},
	}
	// A raid would go on, but its fleet's lifetime closes it.
	cryptRaid = game{
		name: "crypt-raid", transport: "tcp", capacity: 5, largestParty: 4,
		modes: []string{"normal", "heroic"}, maps: []string{"ossuary", "sunken-vault"},
		stages: []stage{{"gathering", open, 25 * second}, {"delving", open, 210 * second}, {"looting", closing, 15 * second}},
	}
)

// The manual's first steps use the fleet arena, so no plan does.
var plans = []plan{
	{env: HostedEnv, operator: "maya-on-call", fleets: []fleetPlan{
		{
			game: ironclad, build: "2.14.1", regions: []region{frankfurt, frankfurt, virginia, oregon, tokyo}, slots: 4, partyEvery: 1300 * time.Millisecond,
			incidents: []incident{drainForPatch, ignoreKick, shedLoad},
		},
		{game: driftKings, build: "1.8.0", regions: []region{frankfurt, virginia, tokyo}, slots: 4, partyEvery: 3 * second},
		{
			game: harborTown, build: "5.2.3", regions: []region{frankfurt, virginia, oregon, tokyo}, slots: 2, partyEvery: 4 * second,
			incidents: []incident{removeCheater}, flaky: true, settings: &api.FleetUpdate{RemoveAfterMS: new(int64(180_000))},
		},
		{
			game: cryptRaid, build: "0.9.7", regions: []region{frankfurt, virginia}, slots: 2, partyEvery: 2500 * time.Millisecond,
			settings: &api.FleetUpdate{RoomLifetimeMS: new(int64(20_000)), DrainMS: new(int64(180_000))},
		},
	}},
	{env: "staging", fleets: []fleetPlan{
		{game: ironclad, build: "2.15.0-rc2", regions: []region{frankfurt}, slots: 3, partyEvery: 15 * second},
		{game: driftKings, build: "1.9.0-rc1", regions: []region{frankfurt}, slots: 2, partyEvery: 25 * second},
	}},
}
