// Package agones serves the Agones SDK protocol to one game server, and turns what that says into beats.
package agones

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// Config says what a game server is shown of itself.
type Config struct {
	Name, Env, Fleet, Region, Address string
	// Ports are the public ones, the main one first.
	Ports []api.NamedPort
	// Capacity is that of its players until it has a room.
	Capacity int
	// External is nil for a hosted server, which gets its room from [Server.Place].
	External *External `json:"-"`
}

// External is what a server needs that usher did not start.
type External struct {
	Connect api.Connect
	// NewRoom returns the room of its next match.
	NewRoom func() api.HostedRoom
	// Leaving says that it was asked to stop.
	Leaving func() bool
	// Obey is given the commands of each reply.
	Obey func([]api.Command)
}

// State is what a game server has said, and been given. Another [Server] can go on from it.
type State struct {
	Stage                                            Stage
	CreatedAt, AllocatedAt, ReservedUntil, DeletedAt time.Time

	Room *api.HostedRoom
	// Last is the last report of a room that is over, until usher has it. Over is that room's session.
	Last *api.Report
	Over string

	Labels, Annotations map[string]string
	Counters            map[string]Counter
	Lists               map[string]List
	// Players are known only once Tracks is set. Capacity is nil while the room's holds.
	Players  []string
	Tracks   bool
	Capacity *int
}

// Server is the other end of one game server's SDK.
type Server struct {
	config Config
	// Changed is signalled when the state may have changed.
	Changed       chan struct{}
	news, recheck chan struct{}
	shutDown      chan struct{}

	mu    sync.Mutex
	state State
	// shown is the last that watchers were sent, and is never changed.
	shown    *pb.GameServer
	revision int64
	watchers map[chan *pb.GameServer]struct{}
	// pingedAt is zero until the first Health.
	pingedAt time.Time
	// kicks and draining are what usher's last reply said.
	kicks    []string
	draining bool
}

// New returns a server that goes on from a state, which may be empty.
func New(config Config, state State) *Server {
	s := &Server{
		config: config, state: state, watchers: map[chan *pb.GameServer]struct{}{},
		Changed: make(chan struct{}, 1), news: make(chan struct{}, 1), recheck: make(chan struct{}, 1), shutDown: make(chan struct{}),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if state.Stage == "" {
		s.state = State{
			Stage: Scheduled, CreatedAt: time.Now(),
			Labels: map[string]string{}, Annotations: map[string]string{}, Counters: map[string]Counter{}, Lists: map[string]List{},
		}
	}
	if config.External != nil {
		s.state.Room = new(config.External.NewRoom())
	}
	s.endReservationWhenDue()
	s.publish()
	return s
}

// Save returns the [State] as JSON, and its status.
func (s *Server) Save() (json.RawMessage, Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, _ := json.Marshal(s.state) // its JSON was checked when it came
	return text, s.state.Status()
}

// locked makes a call of a method, which gets the lock, and shows what it has changed.
func locked[In, Out any](s *Server, method func(In) (Out, error)) func(In) (Out, error) {
	return func(in In) (Out, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.publish()
		return method(in)
	}
}

// publish tells of a change, if there is one: a server may answer each event with a call. It needs the lock.
func (s *Server) publish() {
	now := s.view()
	if s.shown != nil && proto.Equal(now, s.shown) {
		return
	}
	s.revision++
	now.ObjectMeta.Generation, now.ObjectMeta.ResourceVersion = s.revision, fmt.Sprint(s.revision)
	s.shown = now
	for watcher := range s.watchers {
		// One that does not read loses the oldest.
		if len(watcher) == cap(watcher) {
			select {
			case <-watcher:
			default:
			}
		}
		watcher <- now
	}
	wait.Wake(s.Changed)
	wait.Wake(s.news)
}

func refuse(code connect.Code, format string, args ...any) error {
	return connect.NewError(code, fmt.Errorf(format, args...))
}
