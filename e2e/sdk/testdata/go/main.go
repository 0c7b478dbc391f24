// The game of e2e/sdk, in Go.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

var (
	usher *gameserver.Server
	// sockets has the player of each.
	sockets sync.Map
)

func main() {
	var err error
	usher, err = gameserver.New(gameserver.Options{
		OnOpen:    func(room *gameserver.Room) { fmt.Println("open", room.Name(), string(room.Config())) },
		OnSuspend: func(room *gameserver.Room) { time.Sleep(100 * time.Millisecond); fmt.Println("saved", room.Name()) },
		OnDrain:   func(_ *gameserver.Room, drain api.Drain) { fmt.Println("drain", drain.Cause) },
		OnUndrain: func(*gameserver.Room) { fmt.Println("undrain") },
		OnError:   func(err error) { fmt.Println("error", err) },
		OnClose:   func(room *gameserver.Room, reason string) { fmt.Println("close", reason); end(room, `"closed"`) },
		OnKick: func(_ *gameserver.Room, player string) {
			fmt.Println("kick", player)
			for socket, owner := range sockets.Range {
				if owner == player {
					socket.(net.Conn).Close()
				}
			}
		},
	})
	if err != nil {
		fmt.Println("error", err)
		return
	}
	nextMatch()
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening", listener.Addr())
	stopped, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(stopped, func() { listener.Close() })
	for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
		go play(socket)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	fmt.Println("closed", usher.Close(ctx) == nil)
}

func nextMatch() {
	if !usher.Hosted() {
		usher.AddRoom(gameserver.RoomOptions{Name: "match", Teams: map[string]api.Team{"red": {Capacity: 2}, "blue": {Capacity: 2}}})
	}
}

func end(room *gameserver.Room, result string) {
	if err := room.End(json.RawMessage(result)); err != nil {
		fmt.Println("error", err)
	}
	nextMatch()
}

func play(socket net.Conn) {
	defer socket.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	lines := bufio.NewScanner(socket)
	lines.Scan()
	var player *gameserver.Connection
	room, err := usher.Room(ctx, "")
	if err == nil {
		player, err = room.Join(ctx, strings.TrimPrefix(lines.Text(), "join "))
	}
	if err != nil {
		code := api.ErrUnavailable
		errors.As(err, &code)
		fmt.Fprintln(socket, "refused", string(code))
		return
	}
	defer fmt.Println("left", player.Player)
	defer player.Leave()
	sockets.Store(socket, player.Player)
	defer sockets.Delete(socket)
	fmt.Fprintln(socket, "welcome", player.Player, player.Team, string(player.Data))
	for lines.Scan() {
		switch verb, rest, _ := strings.Cut(lines.Text(), " "); verb {
		case "set":
			key, value, _ := strings.Cut(rest, " ")
			room.SetAttributes(map[string]string{key: value})
		case "phase":
			room.SetPhase(api.Phase(rest))
		case "config":
			fmt.Fprintln(socket, "config", string(room.Config()))
		case "end":
			end(room, rest)
		}
	}
}
