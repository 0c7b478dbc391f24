package hathora

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const shortCodeLength = 100

func lobbyRoutes() []route {
	const v2, v3 = "/lobby/v2/{appId}", "/lobby/v3/{appId}"
	return []route{
		{"GET", v3 + "/list/public", anyone, http.StatusOK, listLobbies(lobbyAsV3)},
		{"GET", v3 + "/info/roomid/{roomId}", anyone, http.StatusOK, oneLobby(lobbyAsV3, lookUp((*hosting.Hosting).Lobby))},
		{"GET", v3 + "/info/shortcode/{shortCode}", anyone, http.StatusOK, oneLobby(lobbyAsV3, lookUp((*hosting.Hosting).LobbyByCode))},
		{"POST", v3 + "/create", players, http.StatusCreated, oneLobby(lobbyAsV3, (*API).createLobbyV3)},

		{"GET", v2 + "/list/public", anyone, http.StatusOK, listLobbies(lobbyAsV2)},
		{"GET", v2 + "/info/{roomId}", anyone, http.StatusOK, oneLobby(lobbyAsV2, lookUp((*hosting.Hosting).Lobby))},
		{"POST", v2 + "/create", players, http.StatusCreated, oneLobby(lobbyAsV2, createLobbyV2(""))},
		{"POST", v2 + "/create/local", players, http.StatusCreated, oneLobby(lobbyAsV2, createLobbyV2(hosting.LobbyLocal))},
		{"POST", v2 + "/create/private", players, http.StatusCreated, oneLobby(lobbyAsV2, createLobbyV2(hosting.LobbyPrivate))},
		{"POST", v2 + "/create/public", players, http.StatusCreated, oneLobby(lobbyAsV2, createLobbyV2(hosting.LobbyPublic))},
		{"POST", v2 + "/setState/{roomId}", matchmakers, http.StatusOK, oneLobby(lobbyAsV2, (*API).setLobbyState)},
	}
}

type lobbyBase struct {
	AppID      string             `json:"appId"`
	RoomID     string             `json:"roomId"`
	ShortCode  string             `json:"shortCode"`
	Region     string             `json:"region"`
	Visibility hosting.Visibility `json:"visibility"`
	CreatedAt  api.Time           `json:"createdAt"`
	CreatedBy  string             `json:"createdBy"`
}

func baseOf(r *request, l *hosting.Lobby) lobbyBase {
	return lobbyBase{r.fleet.Name, l.Room, l.Code, l.Region, l.Visibility, l.CreatedAt, l.Player}
}

func lobbyAsV3(r *request, l *hosting.Lobby) any {
	return struct {
		lobbyBase
		RoomConfig string `json:"roomConfig,omitempty"`
	}{baseOf(r, l), agentapi.HathoraConfig(l.Config)}
}

func lobbyAsV2(r *request, l *hosting.Lobby) any {
	return struct {
		lobbyBase
		Local         bool            `json:"local"`
		InitialConfig json.RawMessage `json:"initialConfig,omitempty"`
		State         json.RawMessage `json:"state,omitempty"`
	}{baseOf(r, l), l.Visibility == hosting.LobbyLocal, l.Config, l.State}
}

type (
	lobbyShape  func(*request, *hosting.Lobby) any
	lobbySource func(*API, *request) (hosting.Lobby, error)
)

func oneLobby(shape lobbyShape, source lobbySource) handler {
	return func(a *API, r *request) (any, error) {
		lobby, err := source(a, r)
		return shape(r, &lobby), cmp.Or(err, a.regions.checkFound("lobby", lobby.Region))
	}
}

func listLobbies(shape lobbyShape) handler {
	return func(a *API, r *request) (any, error) {
		lobbies, err := r.hosting().PublicLobbies(r.context(), r.fleet)
		list, region := []any{}, r.query.Get("region")
		for i := range lobbies {
			if in := lobbies[i].Region; cmp.Or(region, in) == in && a.regions.has(in) {
				list = append(list, shape(r, &lobbies[i]))
			}
		}
		return list, err
	}
}

// lookUp limits guessing, since a private lobby's only guard is its code or id. An address that has
// missed too often is refused a lobby that exists too, or the refusal would tell it what it asked.
func lookUp(find func(*hosting.Hosting, context.Context, store.Fleet, string) (hosting.Lobby, error)) lobbySource {
	return func(a *API, r *request) (hosting.Lobby, error) {
		source := a.Proxies.Source(r.http)
		if err := httpio.TooOften(r.http, a.guesses.Take(source), "lookups from this address that found no lobby"); err != nil {
			return hosting.Lobby{}, err
		}
		lobby, err := find(r.hosting(), r.context(), r.fleet, r.id)
		if err == nil || errors.Is(err, api.ErrUnavailable) {
			a.guesses.Refund(source)
		}
		return lobby, err
	}
}

func (a *API) setLobbyState(r *request) (hosting.Lobby, error) {
	var body struct {
		State json.RawMessage `json:"state"`
	}
	if err := r.decode(&body); err != nil {
		return hosting.Lobby{}, err
	}
	return r.hosting().SetLobbyState(r.context(), r.fleet, r.id, body.State)
}

func (a *API) createLobbyV3(r *request) (hosting.Lobby, error) {
	var body struct {
		Visibility hosting.Visibility `json:"visibility"`
		Region     string             `json:"region"`
		RoomConfig string             `json:"roomConfig"`
	}
	err := r.decode(&body)
	config, configErr := configOf(body.RoomConfig)
	if err := cmp.Or(err, configErr); err != nil {
		return hosting.Lobby{}, err
	}
	return a.createLobby(r, hosting.Lobby{Code: r.query.Get("shortCode"), Visibility: body.Visibility, Region: body.Region, Config: config})
}

// createLobbyV2 takes the visibility from the body when the route has none.
func createLobbyV2(visibility hosting.Visibility) lobbySource {
	return func(a *API, r *request) (hosting.Lobby, error) {
		var body struct {
			Visibility    hosting.Visibility `json:"visibility"`
			Region        string             `json:"region"`
			InitialConfig json.RawMessage    `json:"initialConfig"`
		}
		if err := r.decode(&body); err != nil {
			return hosting.Lobby{}, err
		} else if len(body.InitialConfig) > limits.Config {
			return hosting.Lobby{}, limits.Field("initialConfig", fmt.Errorf("takes %d bytes, and the limit is %d", len(body.InitialConfig), limits.Config))
		}
		return a.createLobby(r, hosting.Lobby{Visibility: cmp.Or(visibility, body.Visibility), Region: body.Region, Config: body.InitialConfig})
	}
}

func (a *API) createLobby(r *request, lobby hosting.Lobby) (hosting.Lobby, error) {
	lobby.Room, lobby.Player = r.query.Get("roomId"), r.player
	if err := cmp.Or(checkRoomID(lobby.Room), checkLength("shortCode", lobby.Code, shortCodeLength), lobby.Check(), a.regions.checkWanted(lobby.Region)); err != nil {
		return hosting.Lobby{}, err
	}
	source := a.Proxies.Source(r.http)
	if err := httpio.TooOften(r.http, a.lobbiesBySource.Take(source), "new lobbies from this address"); err != nil {
		return hosting.Lobby{}, err
	} else if err := httpio.TooOften(r.http, a.lobbiesByPlayer.Take(r.fleet.Name+"/"+r.player), "new lobbies from this player"); err != nil {
		return hosting.Lobby{}, err
	}
	caps := hosting.LobbyCaps{Source: pseudonym(r.app, source), OfSource: a.config.LobbiesPerAddress, Public: a.config.PublicLobbies}
	made, err := r.hosting().CreateLobby(r.context(), r.fleet, lobby, caps)
	if errors.Is(err, api.ErrNoCapacity) {
		// The cause may quote a game server, which is not for players.
		err = api.ErrNoCapacity.Errorf("region: no process can take a lobby in %s just now", lobby.Region)
	}
	return made, inAppWords(err, lobby.Room)
}

// pseudonym keeps players' addresses out of the store.
func pseudonym(app *hosting.App, source netip.Addr) string {
	mac := hmac.New(sha256.New, []byte(app.Secret))
	mac.Write(source.AsSlice())
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
