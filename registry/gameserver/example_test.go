package gameserver_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	url, key, stop := startUsher()
	defer stop()

	usher, err := gameserver.New(gameserver.Options{
		URL: url, Key: key, Fleet: "arena",
		Connect: api.Connect{Host: "203.0.113.7", Port: 7777, Transport: "udp"},
		OnKick: func(room *gameserver.Room, player string) {
			// Disconnect the player, and then:
			room.RemovePlayer(player)
		},
	})
	if err != nil {
		log.Panic(err)
	}
	defer usher.Close(ctx)

	room, err := usher.AddRoom(gameserver.RoomOptions{Name: "match-1", Capacity: 8})
	if err != nil {
		log.Panic(err)
	}

	// A player connects, with a ticket from the matchmaker.
	admission, err := room.Admit(ctx, matchmake(ctx, url, key, "ada"))
	if err != nil {
		log.Panic(err)
	}
	room.AddPlayer(admission.Player)
	fmt.Println(admission.Player, "is in", room.Name())

	if err := room.End(map[string]string{"winner": admission.Player}); err != nil {
		log.Panic(err)
	}
	// Output: ada is in match-1
}

func startUsher() (url, key string, stop func()) {
	front, err := server.Start(context.Background(), server.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		log.Panic(err)
	}
	return front.URL, front.MadeAdminKey, func() { front.Stop(context.Background()) }
}

func matchmake(ctx context.Context, url, key, player string) (ticket string) {
	matchmaker, _ := client.New(client.Options{URL: url, Key: key})
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if reservation, err := matchmaker.Reserve(ctx, "arena", api.ReservationRequest{Players: []string{player}}); err == nil {
			return reservation.Tickets[0].Ticket
		}
	}
	return ""
}
