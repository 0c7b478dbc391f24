package promises

import (
	"bytes"
	"crypto/rand"
	"os"
	"testing"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// The sample has 12 rooms of one seat, with the attributes "level": 5.0 and "ranked": "True".
const attributesSample, attributesWrittenAt = "testdata/1/attributes", 1798700000000

func TestRoomsOfLayout1AreFoundByTheMeaningOfTheirAttributes(t *testing.T) {
	t.Parallel()
	findsAll := func(f *front) {
		for _, asked := range []map[string]string{{"level": "5"}, {"level": "5.0"}, {"ranked": "true"}, {"ranked": "True", "level": "5"}} {
			rooms := must.Get(f.FreeRooms(f.Context(), "arena", api.FreeRoomsQuery{Attributes: asked}))
			if len(rooms) != 12 || rooms[0].Attributes["level"] != "5.0" || rooms[0].Attributes["ranked"] != "True" {
				f.Fatalf("%v finds %+v", asked, rooms)
			}
		}
		for range 12 {
			must.Get(f.Reserve(f.Context(), "arena", api.ReservationRequest{Players: []string{rand.Text()}, Attributes: map[string]string{"level": "5"}}))
		}
		if rooms := must.Get(f.FreeRooms(f.Context(), "arena", api.FreeRoomsQuery{Attributes: map[string]string{"level": "5.0"}})); len(rooms) > 0 {
			f.Errorf("full rooms are offered: %+v", rooms)
		}
	}
	url := redisWith(t, attributesSample, attributesWrittenAt)
	findsAll(startFront(t, server.Config{RedisURL: url}, attributesWrittenAt))
	s := openAt(t, url, attributesWrittenAt)
	defer s.Close()
	if format := s.Client().Get(t.Context(), "usher:{global}:format").Val(); format != "2" {
		t.Errorf("the store has format %q, so an earlier usher would start on it", format)
	}
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, server.Config{RedisURL: url}, attributesWrittenAt)
		file := must.Get(os.ReadFile(attributesSample + "/export.backup"))
		must.Get(f.Import(t.Context(), bytes.NewReader(file), int64(len(file))))
		findsAll(f)
	})
}
