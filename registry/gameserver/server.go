// Package gameserver keeps usher told of a game server's rooms, and hands the
// game usher's commands.
//
// The game adds rooms and players; a [Server] beats for them in the background,
// through any outage. Every method is safe for concurrent use, and only
// [Room.Admit] and [Server.Close] wait for the network.
package gameserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// Options says where usher is, who this server is, and what it does on a command.
//
// The callbacks run one at a time, in order, on a goroutine of their own: a slow
// one delays no beat, and any may call any method. Each runs once for a command,
// however often usher repeats it, and not for a room that has ended.
type Options struct {
	// URL, Key, Env and HTTPClient are those of [client.Options]. The key needs the role server.
	URL, Key, Env string
	HTTPClient    *http.Client

	// Fleet is required.
	Fleet  string
	Region string
	// Instance must be the same after a restart, so that the new process can replace its
	// rooms at once. The default is the host name and Connect.Port.
	Instance string
	// Connect is how players reach a room that has no address of its own.
	Connect api.Connect

	// OnClose asks the game to finish the match and call [Room.End], now or later.
	// Without it, the room ends at once.
	OnClose func(room *Room, reason string)
	// OnKick asks the game to disconnect a player and call [Room.RemovePlayer].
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
	client    *client.Client
	callbacks queue

	changed chan struct{}
	closing chan struct{}
	abandon context.CancelFunc
	stopped chan struct{}

	// mu guards what follows and the state of every room. It is never held during I/O or a callback.
	mu     sync.Mutex
	closed bool
	rooms  map[string]*Room
	ends   backlog
	// failure is why the last beat failed, and nil if it did not.
	failure error
	warned  map[string]bool
}

// New starts a Server. It does not wait for usher, which need not be up yet.
func New(options Options) (*Server, error) {
	if options.Fleet == "" {
		return nil, errors.New("gameserver: Options.Fleet is required")
	}
	if options.Instance == "" {
		if options.Connect.Port == 0 {
			return nil, errors.New("gameserver: set Options.Connect.Port or Options.Instance, to tell this server from others on its host")
		}
		host, err := os.Hostname()
		if err != nil {
			return nil, fmt.Errorf("gameserver: %w; set Options.Instance", err)
		}
		options.Instance = fmt.Sprintf("%s:%d", host, options.Connect.Port)
	}
	c, err := client.New(client.Options{URL: options.URL, Key: options.Key, Env: options.Env, HTTPClient: options.HTTPClient})
	if err != nil {
		return nil, fmt.Errorf("gameserver: %w", err)
	}
	ctx, abandon := context.WithCancel(context.Background())
	s := &Server{
		options: options, client: c, abandon: abandon,
		changed: make(chan struct{}, 1), closing: make(chan struct{}), stopped: make(chan struct{}),
		rooms: map[string]*Room{}, warned: map[string]bool{},
	}
	go func() {
		defer close(s.stopped)
		s.run(ctx)
	}()
	return s, nil
}

// Close ends every room, and waits until usher has heard of all ends or ctx is
// done. Give ctx a deadline: during an outage Close keeps trying.
func (s *Server) Close(ctx context.Context) error {
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		for _, room := range s.rooms {
			room.end(nil)
		}
		close(s.closing)
	}
	s.mu.Unlock()

	select {
	case <-s.stopped:
	case <-ctx.Done():
	}
	s.abandon()
	<-s.stopped

	s.mu.Lock()
	defer s.mu.Unlock()
	if left := len(s.ends.reports); left > 0 {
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
