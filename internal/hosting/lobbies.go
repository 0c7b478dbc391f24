package hosting

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	lobbyStateBytes = 1 << 20
	// mostListing is how many callers may wait for an app's public lobbies.
	mostListing = 10_000
)

var (
	createLobby   = store.NewScript[storedLobby]("hathora/create_lobby", store.Durable)
	getLobby      = store.NewScript[storedLobby]("hathora/get_lobby")
	setLobbyState = store.NewScript[storedLobby]("hathora/set_lobby_state", store.Durable)
	listLobbies   = store.NewScript[struct {
		store.Page
		Lobbies []storedLobby
	}]("hathora/list_lobbies")
)

// Visibility says who finds a lobby.
type Visibility string

// The visibilities. A local lobby has no room: its server runs on a developer's own machine.
const (
	LobbyPublic  Visibility = "public"
	LobbyPrivate Visibility = "private"
	LobbyLocal   Visibility = "local"
)

// Lobby is an app's room that a player made (lua/hathora/lib/lobbies.lua).
type Lobby struct {
	Room string `json:"room"`
	// Code finds it too. The default is the room's name.
	Code       string     `json:"code"`
	Visibility Visibility `json:"visibility"`
	Region     string     `json:"region"`
	Player     string     `json:"player"`

	CreatedAt     api.Time        `json:"-"`
	Config, State json.RawMessage `json:"-"`
}

// LobbyCaps bound an app's live lobbies: the public ones, and those of one source. 0 is no bound.
type LobbyCaps struct {
	Source   string `json:"source"`
	OfSource int    `json:"of_source"`
	Public   int    `json:"public"`
}

// Check checks a lobby that is to be made.
func (l *Lobby) Check() error {
	_, planErr := l.plan()
	var codeErr error
	if !utf8.ValidString(l.Code) || strings.ContainsFunc(l.Code, unicode.IsControl) {
		codeErr = errors.New("must be text with no control character")
	}
	return cmp.Or(
		limits.Field("visibility", cmp.Or(limits.CheckID(string(l.Visibility)), limits.OneOf(l.Visibility, LobbyPrivate, LobbyPublic, LobbyLocal))),
		limits.Field("region", limits.CheckName(l.Region)),
		limits.Field("roomId", limits.Optional(limits.CheckRoomName, l.Room)),
		limits.Field("shortCode", codeErr),
		planErr,
	)
}

func (l *Lobby) plan() (record.Plan, error) {
	return record.CheckedPlan("", &api.RoomRequest{Name: l.Room, Config: l.Config, Private: l.Visibility != LobbyPublic})
}

// storedLobby is what lobbies.describe gives.
type storedLobby struct {
	Record        Lobby
	Created       int64
	Config, State string
}

func readLobby(stored storedLobby, err error) (Lobby, error) {
	l := stored.Record
	l.CreatedAt, l.Config, l.State = timeOf(stored.Created), record.Raw(stored.Config), record.Raw(stored.State)
	return l, err
}

// CreateLobby makes a lobby with its room.
func (h *Hosting) CreateLobby(ctx context.Context, app store.Fleet, lobby Lobby, caps LobbyCaps) (Lobby, error) {
	if err := cmp.Or(app.Check(), lobby.Check()); err != nil {
		return Lobby{}, err
	}
	plan, _ := lobby.plan() // Check has seen it
	lobby.Room, lobby.Code = plan.Name, cmp.Or(lobby.Code, plan.Name)
	return readLobby(pool.Run(ctx, createLobby, h.pool, app, store.Request{"lobby": &lobby, "caps": caps, "plan": plan}))
}

// Lobby returns the lobby of a room that is live or suspended.
func (h *Hosting) Lobby(ctx context.Context, app store.Fleet, room string) (Lobby, error) {
	return readLobby(getLobby.Run(ctx, h.store, app, store.Request{"room": room}))
}

// LobbyByCode is [Hosting.Lobby] by the lobby's code.
func (h *Hosting) LobbyByCode(ctx context.Context, app store.Fleet, code string) (Lobby, error) {
	return readLobby(getLobby.Run(ctx, h.store, app, store.Request{"code": code}))
}

// SetLobbyState replaces what a lobby's server says of it, which is any JSON.
func (h *Hosting) SetLobbyState(ctx context.Context, app store.Fleet, room string, state json.RawMessage) (Lobby, error) {
	if len(state) > lobbyStateBytes {
		return Lobby{}, limits.Field("state", fmt.Errorf("takes %d bytes, and the limit is %d", len(state), lobbyStateBytes))
	}
	return readLobby(setLobbyState.Run(ctx, h.store, app, store.Request{"room": room, "state": string(state)}))
}

// PublicLobbies returns an app's live public lobbies, newest first. Anyone may ask, so callers that
// wait together share one reading, which none may change.
func (h *Hosting) PublicLobbies(ctx context.Context, app store.Fleet) ([]Lobby, error) {
	list := new([]Lobby)
	if err := h.listings.Do(ctx, app, list, 1); err != nil {
		return nil, err
	}
	return *list, nil
}

func (h *Hosting) readPublicLobbies(ctx context.Context, app store.Fleet, callers []*[]Lobby) error {
	var all []Lobby
	for page, err := range store.Pages(ctx, listLobbies, h.store, app, nil) {
		if err != nil {
			return err
		}
		for _, stored := range page.Lobbies {
			lobby, _ := readLobby(stored, nil)
			all = append(all, lobby)
		}
	}
	for _, list := range callers {
		*list = all
	}
	return nil
}
