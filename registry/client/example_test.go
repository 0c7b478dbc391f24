package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// startUsher stands in for a running `usher serve`.
func startUsher() (url, key string, stop func()) {
	s, err := server.Start(context.Background(), server.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	return s.URL, s.MadeAdminKey, func() { s.Stop(context.Background()) }
}

func Example() {
	url, key, stop := startUsher()
	defer stop()
	ctx := context.Background()

	usher, err := client.New(client.Options{URL: url, Key: key})
	if err != nil {
		panic(err)
	}
	if _, err := usher.Beat(ctx, "arena", api.Beat{Instance: "pod-1", Rooms: []api.Report{{Name: "match-1", Capacity: 2}}}); err != nil {
		panic(err)
	}
	for room, err := range usher.Rooms(ctx, api.RoomsQuery{Fleet: "arena"}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(room.ID, "has", room.Free, "free seats")
	}
	_, err = usher.Room(ctx, "arena", "match-2")
	fmt.Println(errors.Is(err, api.ErrRoomNotFound))
	// Output:
	// arena/match-1 has 2 free seats
	// true
}
