package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// model is the registry's contract in the plainest code: no index, no digest,
// and every deadline applied the moment that time moves.
type model struct {
	now      int64
	maxRooms int
	// The settings that the test changes, and when the lifetime was set.
	reconnect, lifetime, empty, lifetimeSet int64
	// drains gives the deadline, or never, of the fleet's drain of a region, where "" is all.
	drains map[string]int64
	rooms  map[string]*modelRoom
	ended  map[[2]string]endedSession
}

type endedSession struct {
	reason string
	until  int64
}

type modelRoom struct {
	api.Report
	instance, region string
	created, beat    int64
	seq              uint64
	roster           []string
	everListed       bool

	seats map[string]*modelSeat
	// removed gives the time until which a server that only counts is told to kick.
	removed  map[string]int64
	operator int64 // the deadline of the room's own drain, never, or 0
	closing  string
	emptyAt  int64
	told     int64 // the deadline that the server heard before it said "draining", never, or 0
}

func (m *model) stale(r *modelRoom) bool { return m.now-r.beat >= 15_000 }

// tick stops at every deadline on its way. They all fall on whole seconds.
func (m *model) tick(ms int64) {
	for end := m.now + ms; m.now < end; {
		m.now += 1000
		for _, r := range m.rooms {
			if m.settle(r); m.now-r.beat >= 30_000 {
				m.remove(r, "")
			}
		}
		maps.DeleteFunc(m.drains, func(_ string, closes int64) bool { return closes <= m.now })
	}
}

func (m *model) endSession(name, session, reason string) {
	if session != "" && reason != "" {
		m.ended[[2]string{name, session}] = endedSession{reason, m.now + 600_000}
	}
}

func (m *model) remove(r *modelRoom, reason string) {
	m.endSession(r.Name, r.Session, cmp.Or(r.closing, reason))
	delete(m.rooms, r.Name)
}

// report returns the commands as orders writes them, or an error code.
func (m *model) report(beat api.Beat, report api.Report) (commands []string, refusal api.Code) {
	r := m.rooms[report.Name]
	ends := report.Phase == api.PhaseEnded
	if r == nil || r.instance != beat.Instance || report.Session != "" && report.Session != r.Session {
		over := m.ended[[2]string{report.Name, report.Session}]
		switch {
		case over.until > m.now && ends:
			return nil, ""
		case over.until > m.now:
			m.endSession(report.Name, report.Session, over.reason)
			return []string{"close " + report.Name + " " + over.reason}, ""
		case r != nil && r.instance != beat.Instance && !m.stale(r):
			return nil, api.ErrRoomOwnedByOtherInstance
		case ends:
			if r == nil || r.Session != report.Session {
				m.endSession(report.Name, report.Session, "ended")
			}
			return nil, ""
		case r != nil && r.Session == report.Session && r.Session != "" && r.closing != "":
			return []string{"close " + r.Name + " " + r.closing}, ""
		case r == nil && m.maxRooms > 0 && len(m.rooms) >= m.maxRooms:
			return nil, api.ErrTooManyRooms
		case r != nil && r.Session != report.Session:
			m.remove(r, "replaced")
		}
		r = &modelRoom{instance: beat.Instance, created: m.now, seats: map[string]*modelSeat{}, removed: map[string]int64{}}
		m.rooms[report.Name] = r
	} else if !m.stale(r) && beat.Seq != 0 && beat.Seq < r.seq {
		return nil, ""
	}
	if ends {
		m.remove(r, "ended")
		return nil, ""
	}
	report.Session = cmp.Or(report.Session, r.Session)
	r.Report, r.region, r.beat, r.seq = report, beat.Region, m.now, beat.Seq
	if report.Players != nil || report.PlayerCount == nil {
		m.replaceRoster(r, report.Players)
		r.everListed = r.everListed || report.Players != nil
	}
	m.settle(r)
	return m.commands(r), ""
}

func (m *model) commands(r *modelRoom) (commands []string) {
	if r.closing != "" {
		return []string{"close " + r.Name + " " + r.closing}
	}
	for _, player := range slices.Sorted(maps.Keys(r.removed)) {
		if slices.Contains(r.roster, player) || !r.everListed && r.PlayerCount != nil && r.removed[player] > m.now {
			commands = append(commands, "kick "+r.Name+" "+player)
		}
	}
	_, closes := m.deadline(r)
	switch drain := m.drain(r); {
	case drain != nil && (r.Phase == "" || r.Phase == api.PhaseSelfClosed && closes != never):
		commands, r.told = append(commands, "drain "+r.Name+" "+drainText(drain)), closes
	case drain != nil && r.Phase == api.PhaseDraining && closes != never && closes != r.told:
		commands = append(commands, "drain "+r.Name+" "+drainText(drain))
	case drain == nil && r.Phase != api.PhaseDraining:
		r.told = 0
	case drain == nil && r.told != 0:
		commands = append(commands, "undrain "+r.Name)
	}
	if r.miscounted() {
		commands = append(commands, "send_roster "+r.Name)
	}
	return commands
}

func (r *modelRoom) miscounted() bool {
	return r.everListed && r.PlayerCount != nil && *r.PlayerCount != len(r.roster)
}

func (m *model) show(r *modelRoom) api.Room {
	room := api.Room{
		ID: "arena/" + r.Name, Fleet: "arena", Name: r.Name, Region: r.region, Instance: r.instance, Session: r.Session,
		Hosting: api.HostingExternal, Status: api.StatusActive, TakesCommands: true,
		Private: r.Private, StudioState: r.StudioState, Heartbeat: api.HeartbeatFresh, BeatAgeMS: m.now - r.beat,
		CreatedAt: timeAt(r.created), Capacity: r.Capacity, Players: len(r.roster), RosterMismatch: r.miscounted(),
		Attributes: map[string]string{}, Roster: []api.RosterEntry{},
	}
	maps.Copy(room.Attributes, r.Attributes)
	for _, player := range r.roster {
		if _, removed := r.removed[player]; removed {
			room.RosterMismatch = true
		} else {
			room.Roster = append(room.Roster, api.RosterEntry{Player: player, Seat: api.SeatConnected})
		}
	}
	if r.PlayerCount != nil {
		room.Players = max(room.Players, *r.PlayerCount)
	}
	for _, player := range slices.Sorted(maps.Keys(r.seats)) {
		switch r.seat(player) {
		case api.SeatHeld:
			room.Held++
		case api.SeatAdmitted:
			room.Players, room.Roster = room.Players+1, append(room.Roster, api.RosterEntry{Player: player, Seat: api.SeatAdmitted})
		}
	}
	room.Free, room.Over = max(0, r.Capacity-room.Players-room.Held), max(0, room.Players-r.Capacity)
	if m.stale(r) {
		room.Heartbeat = api.HeartbeatStale
	}
	switch {
	case r.Phase == api.PhaseClosing || r.closing != "":
		room.Placement = api.PlacementSessionClosing
	case r.Phase == api.PhaseSelfClosed:
		room.Placement, room.Drain = api.PlacementSelfClosed, m.drain(r)
	case r.Phase == api.PhaseDraining || m.drain(r) != nil:
		room.Placement, room.Drain = api.PlacementDraining, cmp.Or(m.drain(r), &api.Drain{Cause: api.DrainServer})
	case room.Free == 0:
		room.Placement = api.PlacementFull
	default:
		room.Placement = api.PlacementOpen
	}
	return room
}

// search returns the rooms that fit, in the order of the free index.
func (m *model) search(query api.FreeRoomsQuery) []api.Room {
	var found []api.Room
	for _, r := range m.rooms {
		room := m.show(r)
		if room.Placement == api.PlacementOpen && room.Free >= query.MinFree && m.matches(r, query.Region, query.Attributes) {
			found = append(found, room)
		}
	}
	slices.SortFunc(found, func(a, b api.Room) int {
		return cmp.Or(a.Free-b.Free, strings.Compare(a.Region+" "+a.Name, b.Region+" "+b.Name))
	})
	return found
}

func (m *model) matches(r *modelRoom, region string, attributes map[string]string) bool {
	for key, value := range attributes {
		if r.Attributes[key] != value {
			return false
		}
	}
	return !m.stale(r) && !r.Private && (region == "" || region == r.region)
}
