package gameserver

import (
	"maps"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

// mostRemembered is far more rooms than can end while the file or a reply is on its way.
const mostRemembered = 4096

// match is one placement of a room.
type match struct{ room, session string }

func (r *Room) match() match { return match{r.name, r.session} }

// hosting is what a hosted process knows of the rooms that usher gave it. They come by the
// rooms file and by the replies to beats, and either may be behind the other.
type hosting struct {
	file roomsFile

	// The server's lock guards the rest.

	// listed is what the file held when it was last read.
	listed map[match]bool
	// gone holds the matches that were here and must not open again, oldest first.
	gone []match
}

// Hosted reports whether usher started this process, and so makes its rooms.
func (s *Server) Hosted() bool { return s.hosting != nil }

// What follows needs the server's lock.

func (s *Server) takeListing(rooms []api.HostedRoom) {
	h := s.hosting
	h.listed = make(map[match]bool, len(rooms))
	for _, room := range rooms {
		h.listed[match{room.Name, room.Session}] = true
	}
	for _, room := range rooms {
		// A room that the file never had came by a reply, and may be the newer of the two.
		present := s.rooms[room.Name]
		s.openHosted(room, present != nil && present.wasListed)
		// Only the file tells of an update, so a late reply cannot bring back an old one.
		if present != nil && present.session == room.Session {
			present.takeUpdate(room)
		}
	}
	for _, room := range s.rooms {
		if h.listed[room.match()] {
			room.wasListed = true
		} else {
			s.wake() // the reply says whether to suspend or to close it
		}
	}
}

// takeUpdate follows a matchmaker's change of the room, but leaves what the game has changed itself.
func (r *Room) takeUpdate(given api.HostedRoom) {
	own, was := &r.options, r.given
	if own.Capacity == was.Capacity && len(own.Teams) == 0 {
		own.Capacity = given.Capacity
	}
	if own.Private == was.Private {
		own.Private = given.Private
	}
	if maps.Equal(own.Attributes, was.Attributes) {
		own.Attributes = given.Attributes
	}
	r.config, r.given, r.cached = given.Config, given, nil
}

// takeOpenings obeys the open commands in the reply to these reports.
func (s *Server) takeOpenings(part []*report, commands []api.Command) {
	for _, c := range commands {
		if c.Do != api.DoOpen || c.Opening == nil {
			continue
		}
		// A room that the beat did not report came meanwhile, and may be the newer of the two.
		present := s.rooms[c.Room]
		reported := present != nil && slices.ContainsFunc(part, func(sent *report) bool { return sent.room == present })
		s.openHosted(api.HostedRoom{
			Name: c.Room, Session: c.Session, Capacity: c.Capacity, Attributes: c.Attributes, Private: c.Private, Config: c.Config, Teams: c.Teams,
		}, reported)
	}
}

// openHosted opens a room once, however often it is asked to. Another session of the same name
// gives way only if it is known to be outdated.
func (s *Server) openHosted(given api.HostedRoom, outdated bool) {
	present := s.rooms[given.Name]
	if s.closed || present != nil && (present.session == given.Session || !outdated) ||
		slices.Contains(s.hosting.gone, match{given.Name, given.Session}) {
		return
	}
	if present != nil {
		s.forget(present)
		present.refusal = api.ErrRoomClosed.Errorf("room %q was placed again", present.name)
		present.onClose("replaced")
	}
	options := RoomOptions{Name: given.Name, Capacity: given.Capacity, Private: given.Private, Attributes: given.Attributes, Teams: given.Teams}
	room := s.open(options, given.Session, given.Config)
	room.given, room.wasListed = given, s.hosting.listed[room.match()]
}

// forget frees a room's name, and stops its reports.
func (s *Server) forget(room *Room) {
	if s.rooms[room.name] != room {
		return
	}
	delete(s.rooms, room.name)
	if h := s.hosting; h != nil {
		if h.gone = append(h.gone, room.match()); len(h.gone) > mostRemembered {
			// The file stays as it is for as long as the agent is down.
			if i := slices.IndexFunc(h.gone, func(m match) bool { return !h.listed[m] }); i >= 0 {
				h.gone = slices.Delete(h.gone, i, i+1)
			}
		}
	}
}

func (r *Room) onSuspend() {
	if r.saved != nil || r.orders.closeTold {
		return
	}
	s := r.server
	r.saved = make(chan struct{})
	// Not in the callbacks' queue, where one room's save would keep players out of the next.
	go func() {
		defer close(r.saved)
		<-r.opened
		if s.options.OnSuspend != nil && !r.hasEnded() {
			s.options.OnSuspend(r)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		r.finish(api.Report{Phase: api.PhaseSuspended, Capacity: r.options.Capacity})
	}()
}
