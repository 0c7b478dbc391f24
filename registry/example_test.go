package registry_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

func Example() {
	ctx := context.Background()
	// With a RedisURL, the rooms are shared with every front end on that Redis.
	rooms, err := registry.Open(ctx, registry.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer rooms.Close()

	arena := registry.Fleet{Env: "dev", Name: "arena"}
	reply, err := rooms.Beat(ctx, arena, api.Beat{Instance: "pod-7f3a", Region: "eu-west", Rooms: []api.Report{
		{Name: "match-1", Capacity: 8, Players: []string{"ada", "lin"}, Attributes: map[string]string{"mode": "ctf"}},
		{Name: "match-2", Capacity: 2, Players: []string{"kim", "sam"}, Attributes: map[string]string{"mode": "ctf"}},
	}})
	fmt.Println("beat again in", reply.NextBeatMS, "ms", err)

	free, _ := rooms.FreeRooms(ctx, arena, api.FreeRoomsQuery{Attributes: map[string]string{"mode": "ctf"}})
	for _, room := range free {
		fmt.Println(room.ID, "has", room.Free, "free seats")
	}

	_, err = rooms.Room(ctx, arena, "match-3")
	fmt.Println(errors.Is(err, api.ErrRoomNotFound))
	// Output:
	// beat again in 5000 ms <nil>
	// arena/match-1 has 6 free seats
	// true
}
