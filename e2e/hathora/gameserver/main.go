// Command gameserver is a game server as a studio would have written it for Hathora. It knows nothing of
// usher or of TLS. A player opens a WebSocket with ?token=, is welcomed, and gets each message back.
package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

func main() {
	address := flag.String("listen", ":7777", "the address to bind")
	flag.Parse()
	log.SetFlags(0)
	log.Println("starting in", os.Getenv("HATHORA_REGION"))
	log.Fatal(http.ListenAndServe(*address, http.HandlerFunc(play)))
}

func play(w http.ResponseWriter, r *http.Request) {
	player := playerOf(r.URL.Query().Get("token"))
	if player == "" {
		http.Error(w, "bad token", http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"*"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	log.Println("joined:", player)
	for err = wsjson.Write(r.Context(), conn, map[string]any{"player": player, "env": variables()}); err == nil; {
		var move any
		if err = wsjson.Read(r.Context(), conn, &move); err == nil {
			err = wsjson.Write(r.Context(), conn, move)
		}
	}
}

// playerOf returns the id in a JWT that the app's secret has signed, or else "".
func playerOf(token string) string {
	secret, parts := os.Getenv("HATHORA_APP_SECRET"), strings.Split(token, ".")
	if secret == "" || len(parts) != 3 {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(parts[0] + "." + parts[1]))
	if !hmac.Equal([]byte(parts[2]), base64.RawURLEncoding.AppendEncode(nil, mac.Sum(nil))) {
		return ""
	}
	var claims struct{ ID string }
	if text, err := base64.RawURLEncoding.DecodeString(parts[1]); err != nil || json.Unmarshal(text, &claims) != nil {
		return ""
	}
	return claims.ID
}

// variables are those that the tests look at.
func variables() map[string]string {
	found := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if name == "GAME_MODE" || strings.HasPrefix(name, "HATHORA_") && name != "HATHORA_APP_SECRET" {
			found[name] = value
		}
	}
	return found
}
