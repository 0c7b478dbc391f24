package roomview

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

type source struct {
	Source
	rooms []api.Room
	reads atomic.Int32
	takes time.Duration
}

func (*source) Fleets(context.Context, string) ([]api.Fleet, error) {
	return []api.Fleet{{Name: "arena"}, {Name: "Kart"}}, nil
}

func (*source) DormantRooms(context.Context, store.Fleet, api.Status) iter.Seq2[api.Room, error] {
	return func(func(api.Room, error) bool) {}
}

func (s *source) Rooms(_ context.Context, fleet store.Fleet) iter.Seq2[api.Room, error] {
	return func(yield func(api.Room, error) bool) {
		s.reads.Add(1)
		time.Sleep(s.takes)
		for _, room := range s.rooms {
			room.ID, room.Status, room.Hosting = room.Fleet+"/"+room.Name, api.StatusActive, api.HostingExternal
			if room.Fleet == fleet.Name && !yield(room, nil) {
				return
			}
		}
	}
}

func (*source) Players(_ context.Context, fleet store.Fleet) iter.Seq2[api.Player, error] {
	return func(yield func(api.Player, error) bool) {
		_ = yield(api.Player{Player: "Both", Seats: []api.PlayerSeat{{Room: fleet.Name + "/m", Seat: "held"}}}, nil) &&
			yield(api.Player{Player: "of-" + fleet.Name, RemovedFrom: []string{fleet.Name + "/m"}}, nil)
	}
}

func TestPlayersAreMergedOverFleets(t *testing.T) {
	v := New(new(source))
	first, _ := v.Players(t.Context(), "dev", api.PlayersQuery{Limit: 2})
	rest, _ := v.Players(t.Context(), "dev", api.PlayersQuery{Cursor: *first.NextCursor})
	found, _ := v.Players(t.Context(), "dev", api.PlayersQuery{Search: "kART"})
	const want = "3 [{Both [{Kart/m held} {arena/m held}] []} {of-Kart [] [Kart/m]}] [{of-arena [] [arena/m]}] [{of-Kart [] [Kart/m]}]"
	if got := fmt.Sprint(first.Total, first.Players, rest.Players, found.Players); got != want {
		t.Fatal(got)
	}
}

func names(t *testing.T, v *View, query api.RoomsQuery) string {
	t.Helper()
	var all []string
	for {
		page, err := v.Rooms(t.Context(), "dev", query, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, room := range page.Rooms {
			all = append(all, room.Name)
		}
		if page.NextCursor == nil {
			return strings.Join(all, " ")
		}
		query.Cursor = *page.NextCursor
	}
}

func TestEveryFilterAndSort(t *testing.T) {
	at := func(s int64) api.Time { return api.Time{Time: time.Unix(s, 0)} }
	v := New(&source{rooms: []api.Room{
		{Fleet: "arena", Name: "a", Region: "us", Instance: "pod-2", Players: 4, Capacity: 8, Free: 4, Placement: "open", Heartbeat: "fresh", BeatAgeMS: 3, CreatedAt: at(2), Attributes: map[string]string{"mode": "ctf"}},
		{Fleet: "arena", Name: "b", Region: "eu", Instance: "pod-3", Players: 2, Capacity: 2, Placement: "full", Heartbeat: "stale", BeatAgeMS: 20000, CreatedAt: at(3), StudioState: "live"},
		{Fleet: "Kart", Name: "c", Region: "sa", Instance: "Box-1", Players: 1, Capacity: 2, Free: 1, Placement: "draining", Heartbeat: "fresh", BeatAgeMS: 1, CreatedAt: at(1)},
	}})
	for _, c := range []struct {
		want  string
		query api.RoomsQuery
	}{
		{"b c a", api.RoomsQuery{}},
		{"c a b", api.RoomsQuery{Order: "asc"}},
		{"a b c", api.RoomsQuery{Sort: "name"}},
		{"c b a", api.RoomsQuery{Sort: "name", Order: "desc"}},
		{"c a b", api.RoomsQuery{Sort: "fleet"}},
		{"b c a", api.RoomsQuery{Sort: "region"}},
		{"c b a", api.RoomsQuery{Sort: "placement"}},
		{"c a b", api.RoomsQuery{Sort: "heartbeat"}},
		{"c a b", api.RoomsQuery{Sort: "created"}},
		{"c a b", api.RoomsQuery{Sort: "instance"}},
		{"c", api.RoomsQuery{Fleet: "Kart"}},
		{"b", api.RoomsQuery{Region: "eu"}},
		{"a", api.RoomsQuery{Instance: "pod-2"}},
		{"", api.RoomsQuery{Hosting: "managed"}},
		{"", api.RoomsQuery{Status: "suspended"}},
		{"b", api.RoomsQuery{Placement: "full"}},
		{"c a", api.RoomsQuery{Heartbeat: "fresh"}},
		{"b", api.RoomsQuery{StudioState: "live"}},
		{"a", api.RoomsQuery{MinFree: 2}},
		{"a", api.RoomsQuery{Attributes: map[string]string{"mode": "ctf"}}},
		{"c", api.RoomsQuery{Search: "bOX"}},
		{"c", api.RoomsQuery{Search: "kar"}},
		{"b", api.RoomsQuery{Search: "EU"}},
	} {
		for _, c.query.Limit = range []int{0, 1} {
			if got := names(t, v, c.query); got != c.want {
				t.Errorf("%+v: got %q, want %q", c.query, got, c.want)
			}
		}
	}
	for _, bad := range []api.RoomsQuery{{Sort: "size"}, {Order: "up"}, {Cursor: "x"}, {Limit: 1001}, {Placement: "shut"}, {Fleet: "a b"}} {
		if _, err := v.Rooms(t.Context(), "dev", bad, 0); !errors.Is(err, api.ErrInvalidRequest) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
	sum, err := v.Summary(t.Context(), "dev", "", 0)
	if got := fmt.Sprint(sum.Rooms, sum.Players, sum.Placement, sum.Heartbeat, err); got != "3 7 map[draining:1 full:1 open:1 self_closed:0 session_closing:0] map[fresh:2 stale:1] <nil>" {
		t.Errorf("summary: %s", got)
	}
}

func TestPagesHoldEveryRoomOnceInOrder(t *testing.T) {
	s, want := new(source), []string{}
	for i := range 2000 {
		s.rooms = append(s.rooms, api.Room{Fleet: "arena", Name: fmt.Sprintf("%04d", i*7%2000)})
		want = append(want, fmt.Sprintf("%04d", i))
	}
	if names(t, New(s), api.RoomsQuery{Limit: 33}) != strings.Join(want, " ") {
		t.Fatal("the pages are not the rooms in order")
	}
}

func TestOneReadingServesAllWhoLookForUpToTwoSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{takes: 500 * time.Millisecond}
		v := New(s)
		look := func(wantReads int32, wantAge int64) {
			var lookers sync.WaitGroup
			for range 5 {
				lookers.Go(func() {
					if sum, err := v.Summary(t.Context(), "dev", "arena", 0); err != nil || sum.AgeMS != wantAge || s.reads.Load() != wantReads {
						t.Errorf("age %d after %d readings: %v", sum.AgeMS, s.reads.Load(), err)
					}
				})
			}
			lookers.Wait()
		}
		look(1, 500)
		time.Sleep(1499 * time.Millisecond)
		look(1, 1999)
		time.Sleep(time.Millisecond)
		look(2, 500)
		time.Sleep(time.Minute)
		if v.rooms.mu.Lock(); len(v.rooms.entries) > 0 || s.reads.Load() != 2 {
			t.Error("the view is kept or read while nobody looks")
		}
	})
}

func fleetOf(rooms int, takes time.Duration) *source {
	return &source{rooms: slices.Repeat([]api.Room{{Fleet: "arena"}}, rooms), takes: takes}
}

func ageOf(t *testing.T, v *View, acceptAgeMS int) int64 {
	t.Helper()
	sum, err := v.Summary(t.Context(), "dev", "arena", acceptAgeMS)
	if err != nil {
		t.Error(err)
	}
	return sum.AgeMS
}

func TestAnAcceptedAgeIsUsedInProportionToTheFleet(t *testing.T) {
	for rooms, oldest := range map[int]int64{50: 99, 10_000: 999, 100_000: 9999, 150_000: 9999} {
		synctest.Test(t, func(t *testing.T) {
			v := New(fleetOf(rooms, 0))
			ageOf(t, v, 10_000)
			time.Sleep(time.Duration(oldest) * time.Millisecond)
			last := ageOf(t, v, 10_000)
			time.Sleep(time.Millisecond)
			if next := ageOf(t, v, 10_000); last != oldest || next != 0 {
				t.Errorf("%d rooms were %d ms old and then %d, want %d and 0", rooms, last, next, oldest)
			}
		})
	}
	for _, bad := range []int{-1, 30_001} {
		if _, err := New(new(source)).Rooms(t.Context(), "dev", api.RoomsQuery{}, bad); !errors.Is(err, api.ErrInvalidRequest) {
			t.Errorf("%d: got %v", bad, err)
		}
	}
}

func TestWhoAcceptsTheLastReadingDoesNotWaitForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := New(fleetOf(100_000, time.Second))
		ageOf(t, v, 0)
		time.Sleep(2 * time.Second)
		strict := make(chan int64)
		go func() { strict <- ageOf(t, v, 0) }()
		synctest.Wait()
		if patient, strict := ageOf(t, v, 10_000), <-strict; patient != 3000 || strict != 1000 {
			t.Errorf("the ages are %d and %d ms", patient, strict)
		}
	})
}

// publicSource counts every reading.
type publicSource struct{ source }

func (s *publicSource) Listed(context.Context) ([]store.Fleet, error) {
	s.reads.Add(1)
	return []store.Fleet{{Env: "dev", Name: "arena"}}, nil
}

func (s *publicSource) Fleet(context.Context, store.Fleet) (api.Fleet, error) {
	s.reads.Add(1)
	return api.Fleet{PublicList: new(api.PublicList)}, nil
}

func TestFloodOfPublicListsIsReadOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(publicSource)
		v := New(s)
		for i := range 900 {
			v.PublicRooms(t.Context(), store.Fleet{Env: "dev", Name: "arena"}, api.PublicRoomsQuery{Search: fmt.Sprint(i)})
			v.PublicRooms(t.Context(), store.Fleet{Env: "dev", Name: fmt.Sprint("made-up-", i)}, api.PublicRoomsQuery{})
			time.Sleep(time.Millisecond)
		}
		if reads := s.reads.Load(); reads != 3 {
			t.Fatalf("%d readings, and not one each of the fleets, the settings and the rooms", reads)
		}
	})
}
