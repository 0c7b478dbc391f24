package studio

import (
	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/registry/api"
)

// plan is what the studio runs in one environment.
type plan struct {
	env string
	// operator is on call for the incidents. Without one, there are none.
	operator string
	fleets   []fleetPlan
}

type fleetPlan struct {
	game     *sim.Game
	build    string
	settings api.FleetUpdate
	// regions has an entry for each server, and slots is the number of rooms in one.
	regions []region
	slots   int
	// parties is how many come in a second.
	parties float64
	habits  sim.Habits
	// flaky gives the last server a network that is down most of the time.
	flaky bool
}

// A region's addresses are from the ranges that are kept for documentation.
type region struct{ name, city, network string }

var (
	frankfurt = region{"eu-central", "fra", "203.0.113"}
	virginia  = region{"us-east", "iad", "198.51.100"}
	oregon    = region{"us-west", "pdx", "198.51.100"}
	tokyo     = region{"ap-northeast", "nrt", "192.0.2"}
)

func stage(state string, least, most int) sim.Stage {
	return sim.Stage{StudioState: state, Lasts: sim.Seconds(least, most)}
}

func habits(largestParty int, stay sim.Span) sim.Habits {
	return sim.Habits{LargestParty: largestParty, Travel: sim.Seconds(2, 8), Loading: sim.Seconds(3, 9), Stay: stay, NoShows: 0.05}
}

var (
	ironclad = &sim.Game{
		Fleet: "ironclad", Capacity: 10, Transport: "udp",
		Modes: []string{"capture", "payload", "deathmatch"}, Maps: []string{"foundry", "dry-dock", "citadel", "salt-flats"},
		Lobby: stage("warmup", 20, 30), Play: stage("in_match", 150, 240), Results: stage("scoreboard", 20, 25),
	}
	driftKings = &sim.Game{
		Fleet: "drift-kings", Capacity: 8, Transport: "udp", Locks: true,
		Modes: []string{"grand-prix", "time-trial"}, Maps: []string{"coast-road", "old-town", "summit-pass"},
		Lobby: stage("on_grid", 70, 90), Play: stage("racing", 70, 100), Results: stage("podium", 15, 20),
	}
	harborTown = &sim.Game{
		Fleet: "harbor-town", Capacity: 24, Transport: "wss",
		Modes: []string{"social", "trading"}, Maps: []string{"market", "lighthouse", "boardwalk"},
		Lobby: stage("dawn", 30, 60), Play: stage("daytime", 900, 1500), Results: stage("nightfall", 20, 30),
	}
	// A raid would go on, but its fleet's lifetime closes it.
	cryptRaid = &sim.Game{
		Fleet: "crypt-raid", Capacity: 5, Transport: "tcp",
		Modes: []string{"normal", "heroic"}, Maps: []string{"ossuary", "sunken-vault"},
		Lobby: stage("gathering", 20, 25), Play: stage("delving", 120, 300), Results: stage("looting", 10, 15),
	}
)

// The manual's first steps use the fleet arena, so no plan does.
var plans = []plan{
	{env: HostedEnv, operator: "maya-on-call", fleets: []fleetPlan{
		{
			game: ironclad, build: "2.14.1", regions: []region{frankfurt, frankfurt, virginia, oregon, tokyo}, slots: 4,
			parties: 0.75, habits: habits(3, sim.Seconds(90, 400)),
		},
		{
			game: driftKings, build: "1.8.0", regions: []region{frankfurt, virginia, tokyo}, slots: 4,
			parties: 0.35, habits: habits(3, sim.Seconds(120, 500)),
		},
		{
			game: harborTown, build: "5.2.3", regions: []region{frankfurt, virginia, oregon, tokyo}, slots: 2, flaky: true,
			parties: 0.25, habits: habits(4, sim.Seconds(90, 360)),
			settings: api.FleetUpdate{RemoveAfterMS: new(int64(180_000))},
		},
		{
			game: cryptRaid, build: "0.9.7", regions: []region{frankfurt, virginia}, slots: 2,
			parties: 0.4, habits: habits(4, sim.Seconds(150, 400)),
			settings: api.FleetUpdate{RoomLifetimeMS: new(int64(20_000)), DrainMS: new(int64(180_000))},
		},
	}},
	{env: "staging", fleets: []fleetPlan{
		{game: ironclad, build: "2.15.0-rc2", regions: []region{frankfurt}, slots: 3, parties: 0.06, habits: habits(2, sim.Seconds(90, 400))},
		{game: driftKings, build: "1.9.0-rc1", regions: []region{frankfurt}, slots: 2, parties: 0.04, habits: habits(2, sim.Seconds(90, 400))},
	}},
}
