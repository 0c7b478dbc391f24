package rooms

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
	ended  map[match]endedMatch
	// silent has the last room of each name that went silent with something that no beat can rebuild.
	silent map[string]silentRoom
}

// match is known by its session, or with none by its instance.
type match struct{ name, session, instance string }

func matchOf(name, session, instance string) match {
	if session != "" {
		instance = ""
	}
	return match{name, session, instance}
}

type endedMatch struct {
	reason      string
	until       int64
	unconfirmed bool
}

type silentRoom struct {
	*modelRoom
	until int64
}

type modelRoom struct {
	api.Report
	instance, region string
	created, beat    int64
	seq              uint64
	roster           []string
	everListed       bool
	everCounted      bool

	seats map[string]*modelSeat
	// removed gives the time until which a server that never lists is told to kick.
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

// confirm takes a server's word that a match is over.
func (m *model) confirm(id match, reason string) {
	if delete(m.ended, id); id.session != "" {
		m.ended[id] = endedMatch{reason, m.now + 600_000, false}
	}
}

// remove takes a room out, where the reason "" is silence.
func (m *model) remove(r *modelRoom, reason string) {
	id := matchOf(r.Name, r.Session, r.instance)
	maps.DeleteFunc(r.seats, func(player string, _ *modelSeat) bool { return r.seat(player) != api.SeatAdmitted })
	switch {
	case reason == "ended":
		m.confirm(id, cmp.Or(r.closing, reason))
	case r.closing != "" || reason != "" && r.Session != "":
		m.ended[id] = endedMatch{cmp.Or(r.closing, reason), m.now + 600_000, true}
	case reason != "" || len(r.seats)+len(r.removed) == 0 && r.operator == 0:
	case r.Session != "":
		m.silent[r.Name] = silentRoom{r, m.now + 86_400_000}
	default:
		m.silent[r.Name] = silentRoom{r, m.now + 600_000}
	}
	delete(m.rooms, r.Name)
}

// takeSilent returns the room that a match had when it went silent, and forgets it.
func (m *model) takeSilent(id match) *modelRoom {
	old := m.silent[id.name]
	if old.until <= m.now || matchOf(old.Name, old.Session, old.instance) != id {
		return nil
	}
	delete(m.silent, id.name)
	return old.modelRoom
}

func (m *model) create(id match, instance string) *modelRoom {
	r := &modelRoom{instance: instance, created: m.now, seats: map[string]*modelSeat{}, removed: map[string]int64{}}
	if old := m.takeSilent(id); old != nil {
		r.seats, r.operator = old.seats, old.operator
		for player := range old.removed {
			r.removed[player] = m.now + 15_000
		}
	}
	m.rooms[id.name] = r
	return r
}

// report returns the commands as orders writes them, or an error code.
func (m *model) report(beat api.Beat, report api.Report) (commands []string, refusal api.Code) {
	r := m.rooms[report.Name]
	ends := report.Phase == api.PhaseEnded
	if r == nil || r.instance != beat.Instance || report.Session != "" && report.Session != r.Session {
		id := matchOf(report.Name, report.Session, beat.Instance)
		over := m.ended[id]
		switch {
		case over.until > m.now && ends:
			if over.unconfirmed {
				m.takeSilent(id)
				m.confirm(id, over.reason)
			}
			return nil, ""
		case over.until > m.now:
			if over.until = m.now + 600_000; report.Session == "" {
				over.until = m.now + 30_000
			}
			m.ended[id] = over
			return []string{"close " + report.Name + " " + over.reason}, ""
		case r != nil && r.instance != beat.Instance && !m.stale(r):
			return nil, api.ErrRoomOwnedByOtherInstance
		case ends:
			if r == nil || r.Session != report.Session || r.Session == "" {
				m.takeSilent(id)
				m.confirm(id, "ended")
			}
			return nil, ""
		case r != nil && r.Session == report.Session && r.Session != "" && r.closing != "":
			return []string{"close " + r.Name + " " + r.closing}, ""
		case r == nil && m.maxRooms > 0 && len(m.rooms) >= m.maxRooms:
			return nil, api.ErrTooManyRooms
		case r != nil && r.Session == report.Session && r.Session != "":
			m.remove(r, "")
		case r != nil:
			m.remove(r, "replaced")
		}
		r = m.create(id, beat.Instance)
	} else if !m.stale(r) && beat.Seq != 0 && beat.Seq < r.seq {
		if report.Session == "" || ends {
			return nil, api.ErrOutOfOrder
		}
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
		r.everListed = r.everListed || len(report.Players) > 0 || report.Players != nil && report.PlayerCount == nil
	}
	if r.everCounted = r.everCounted || report.Players != nil || report.PlayerCount != nil; r.everCounted {
		maps.DeleteFunc(r.seats, func(_ string, seat *modelSeat) bool { return seat.until == never })
	}
	m.settle(r)
	return m.commands(r), ""
}

func (m *model) commands(r *modelRoom) (commands []string) {
	if r.closing != "" {
		return []string{"close " + r.Name + " " + r.closing}
	}
	for _, player := range slices.Sorted(maps.Keys(r.removed)) {
		if slices.Contains(r.roster, player) || !r.everListed && r.removed[player] > m.now {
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
			room.RosterMismatch, room.StillListed = true, append(room.StillListed, player)
		} else {
			room.Roster = append(room.Roster, api.RosterEntry{Player: player, Seat: api.SeatConnected})
		}
	}
	slices.Sort(room.StillListed)
	room.Removed, room.RemovedCount = slices.Sorted(maps.Keys(r.removed)), len(r.removed)
	if r.PlayerCount != nil {
		room.Players = max(room.Players, *r.PlayerCount)
	}
	for _, player := range slices.Sorted(maps.Keys(r.seats)) {
		switch r.seat(player) {
		case api.SeatHeld:
			room.Held, room.Holds = room.Held+1, append(room.Holds, api.RosterEntry{Player: player, Seat: api.SeatHeld})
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
