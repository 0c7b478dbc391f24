package loadtest

import (
	"net"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/loadtest/meter"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/loadtest/wire"
)

func TestBeatAllocatesNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go fasthttp.Serve(listener, func(c *fasthttp.RequestCtx) { c.SetBodyString(`{"next_beat_ms":5000}`) })
	target, _ := wire.NewTarget("http://"+listener.Addr().String(), nil, time.Minute)
	s := &servers{
		run: &run{Options: Defaults(Steady)}, heads: []wire.Head{target.Head("POST", "/", "key")}, state: make([]serverState, 1),
		farm: farm.Farm{Rooms: 20, RoomsPerServer: 20, Fleets: 1, Players: 4, Capacity: 8, Changed: 0.1},
	}
	work := s.worker(&beater{servers: s, conn: target.Conn(t.Context())}, meter.New().Operation("beat"), nil)
	allocations := testing.AllocsPerRun(200, func() { work(pace.Job{Due: pace.Now(), Measured: true}) })
	if taken := s.state[0].taken.Load(); allocations > 0 || taken < 200 {
		t.Errorf("%v allocations for each of %d beats", allocations, taken)
	}
}
