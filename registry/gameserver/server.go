// Package gameserver keeps usher told of a game server's rooms, and hands the
// game usher's commands.
//
// The game adds rooms and players; a [Server] beats for them in the background,
// through any outage. Every method is safe for concurrent use, and only
// [Room.Join], [Room.Admit] and [Server.Close] wait for the network.
//
// A process that usher hosts adds no rooms: it gets them from [Options.OnOpen] and
// [Server.Room]. With no URL and no key the same game runs alone, and nothing is sent.
package gameserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// Options says where usher is, who this server is, and what it does on a command.
//
// An empty option is read from its variable: USHER_URL, USHER_KEY, USHER_ENV, USHER_FLEET,
// USHER_REGION, USHER_INSTANCE, and for Connect USHER_PUBLIC_HOST, USHER_PUBLIC_PORT and
// USHER_TRANSPORT. In a hosted process, which has USHER_ROOMS_FILE, the variables come first.
//
// The callbacks run one at a time, in order, on a goroutine of their own: a slow
// one delays no beat, and any may call any method but [Server.Room]. Each runs once
// for a command, however often usher repeats it, and only OnOpen for a room that has ended.
type Options struct {
	// URL, Key, Env and HTTPClient are those of [client.Options]. The key needs the role server.
	// With neither URL nor key, the server runs alone and lets anyone in.
	URL, Key, Env string
	HTTPClient    *http.Client

	// Fleet is required with a URL.
	Fleet  string
	Region string
	// Instance must be the same after a restart, so that the new process can replace its
	// rooms at once. The default is the host name and Connect.Port.
	Instance string
	// Connect is how players reach a room that has no address of its own.
	Connect api.Connect

	// OnOpen tells the game of each new room, before any other callback for it. It may run
	// before [New] or [Server.AddRoom] has returned.
	OnOpen func(room *Room)
	// OnSuspend asks the game to save a hosted room and disconnect its players. When it returns,
	// the room is gone; its name may come back as a new Room, here or in another process. Unlike
	// the other callbacks it runs beside them, so that a slow save holds up no other room.
	OnSuspend func(room *Room)
	// OnClose asks the game to finish the match and call [Room.End], now or later.
	// Without it, the room ends at once.
	OnClose func(room *Room, reason string)
	// OnKick asks the game to disconnect a player, and to call [Connection.Leave] or [Room.RemovePlayer].
	// Without it, the player keeps their seat until they leave, and OnError says so.
	OnKick func(room *Room, player string)
	// OnDrain tells the game that the room gets no new players, and OnUndrain that this was
	// undone. The Server confirms both by itself.
	OnDrain   func(room *Room, drain api.Drain)
	OnUndrain func(room *Room)
	// OnError gets each outage, refusal and warning once, when it begins. A refusal wraps an
	// [*api.Error]. Without it, they go to [slog.Default].
	OnError func(err error)
}

// Server beats for the rooms of one process.
type Server struct {
	options   Options
	callbacks queue
	// client is nil, and localConfig may be set, when the server runs alone.
	client      *client.Client
	localConfig json.RawMessage
	// hosting is nil unless usher started the process.
	hosting *hosting

	changed      chan struct{}
	closing      chan struct{}
	beginClosing sync.Once
	abandon      context.CancelFunc
	stopped      chan struct{}
	// known is closed when usher has first answered a report.
	known          chan struct{}
	beginListening sync.Once

	// mu guards what follows and the state of every room. It is never held during I/O or a callback.
	mu        sync.Mutex
	closed    bool
	rooms     map[string]*Room
	roomsMade uint64
	ends      backlog
	// failure is why the last beat failed, and nil if it did not.
	failure error
	warned  map[string]bool
}

// New starts a Server. It does not wait for usher, which need not be up yet.
func New(options Options) (*Server, error) {
	s := &Server{
		options: options, changed: make(chan struct{}, 1), closing: make(chan struct{}), stopped: make(chan struct{}), known: make(chan struct{}),
		rooms: map[string]*Room{}, warned: map[string]bool{},
	}
	if err := s.configure(); err != nil {
		return nil, fmt.Errorf("gameserver: %w", err)
	}
	var ctx context.Context
	ctx, s.abandon = context.WithCancel(context.Background())
	if s.alone() {
		s.tell(errors.New("no URL is set, so this server runs alone and lets anyone in; set USHER_URL to check tickets"))
		close(s.stopped)
		return s, nil
	}
	if s.Hosted() {
		s.watchRoomsFile(ctx)
	}
	go s.listen(ctx)
	go func() {
		defer close(s.stopped)
		s.run(ctx)
	}()
	return s, nil
}

// Close ends every room but those that are being suspended, and waits until usher has heard
// of them all or ctx is done. Give ctx a deadline: during an outage Close keeps trying.
func (s *Server) Close(ctx context.Context) error {
	var saves []chan struct{}
	s.mu.Lock()
	s.closed = true
	for _, room := range s.rooms {
		if room.saved != nil {
			saves = append(saves, room.saved)
		} else {
			room.end(nil)
		}
	}
	s.mu.Unlock()
	for _, saved := range saves {
		select {
		case <-saved:
		case <-ctx.Done():
		}
	}
	s.beginClosing.Do(func() { close(s.closing) })

	select {
	case <-s.stopped:
	case <-ctx.Done():
	}
	s.abandon()
	<-s.stopped

	s.mu.Lock()
	defer s.mu.Unlock()
	if left := len(s.ends.reports) + len(s.rooms); left > 0 {
		return fmt.Errorf("gameserver: usher has not heard of the end of %d rooms: %w", left, errors.Join(ctx.Err(), s.failure))
	}
	return nil
}

// wake asks for an early beat.
func (s *Server) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// tell hands the game an error.
func (s *Server) tell(err error) {
	s.callbacks.add(func() {
		if s.options.OnError != nil {
			s.options.OnError(err)
		} else {
			slog.Warn("usher: " + err.Error())
		}
	})
}
