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
	rooms    map[string]*modelRoom
	ended    map[[2]string]endedSession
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
}

func (m *model) stale(r *modelRoom) bool { return m.now-r.beat >= 15_000 }

func (m *model) tick(ms int64) {
	m.now += ms
	for _, r := range m.rooms {
		if m.now-r.beat >= 30_000 {
			m.remove(r, "")
		}
	}
}

func (m *model) endSession(name, session, reason string) {
	if session != "" && reason != "" {
		m.ended[[2]string{name, session}] = endedSession{reason, m.now + 600_000}
	}
}

func (m *model) remove(r *modelRoom, reason string) {
	m.endSession(r.Name, r.Session, reason)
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
		case r == nil && m.maxRooms > 0 && len(m.rooms) >= m.maxRooms:
			return nil, api.ErrTooManyRooms
		case r != nil && r.Session != report.Session:
			m.remove(r, "replaced")
		}
		r = &modelRoom{instance: beat.Instance, created: m.now}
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
		r.roster, r.everListed = report.Players, r.everListed || report.Players != nil
	}
	if r.mismatch() {
		commands = append(commands, "send_roster "+r.Name)
	}
	return commands, ""
}

func (r *modelRoom) mismatch() bool {
	return r.everListed && r.PlayerCount != nil && *r.PlayerCount != len(r.roster)
}

func (m *model) show(r *modelRoom) api.Room {
	room := api.Room{
		ID: "arena/" + r.Name, Fleet: "arena", Name: r.Name, Region: r.region, Instance: r.instance, Session: r.Session,
		Hosting: api.HostingExternal, Status: api.StatusActive, TakesCommands: true,
		Private: r.Private, StudioState: r.StudioState, Heartbeat: api.HeartbeatFresh, BeatAgeMS: m.now - r.beat,
		CreatedAt: timeAt(r.created), Capacity: r.Capacity, Players: len(r.roster), RosterMismatch: r.mismatch(),
		Attributes: map[string]string{}, Roster: []api.RosterEntry{},
	}
	maps.Copy(room.Attributes, r.Attributes)
	for _, player := range r.roster {
		room.Roster = append(room.Roster, api.RosterEntry{Player: player, Seat: api.SeatConnected})
	}
	if r.PlayerCount != nil {
		room.Players = max(room.Players, *r.PlayerCount)
	}
	room.Free, room.Over = max(0, r.Capacity-room.Players), max(0, room.Players-r.Capacity)
	if m.stale(r) {
		room.Heartbeat = api.HeartbeatStale
	}
	switch {
	case r.Phase == api.PhaseClosing:
		room.Placement = api.PlacementSessionClosing
	case r.Phase == api.PhaseSelfClosed:
		room.Placement = api.PlacementSelfClosed
	case r.Phase == api.PhaseDraining:
		room.Placement, room.Drain = api.PlacementDraining, &api.Drain{Cause: api.DrainServer}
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
		fits := room.Placement == api.PlacementOpen && !m.stale(r) && !r.Private && room.Free >= query.MinFree &&
			(query.Region == "" || query.Region == r.region)
		for key, value := range query.Attributes {
			fits = fits && r.Attributes[key] == value
		}
		if fits {
			found = append(found, room)
		}
	}
	slices.SortFunc(found, func(a, b api.Room) int {
		return cmp.Or(a.Free-b.Free, strings.Compare(a.Region+" "+a.Name, b.Region+" "+b.Name))
	})
	return found
}
