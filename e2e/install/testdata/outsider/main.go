// Command outsider is a studio's own module: a game server and a matchmaker in one.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	server := must(gameserver.New(gameserver.Options{Fleet: "outside", Instance: "pod"}))
	room := must(server.AddRoom(gameserver.RoomOptions{Name: "match-1", Capacity: 2}))
	usher := must(client.New(client.Options{URL: os.Getenv("USHER_URL"), Key: os.Getenv("USHER_KEY")}))
	for len(must(usher.FreeRooms(ctx, "outside", api.FreeRoomsQuery{}))) == 0 {
		time.Sleep(20 * time.Millisecond)
	}
	seat := must(usher.Reserve(ctx, "outside", api.ReservationRequest{Players: []string{"ada"}}))
	fmt.Println("admitted", must(room.Admit(ctx, seat.Tickets[0].Ticket)).Player)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
