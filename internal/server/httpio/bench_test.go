package httpio

import (
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/registry/api"
)

func BenchmarkEncodeReservation(b *testing.B) {
	reservation := api.Reservation{
		ID: "R7mKq2ZpL0aB.match-000001", ExpiresInMS: 15_000, Tickets: []api.Ticket{{Player: "user-1", Ticket: "n4Wc0bYx1QeT8uVdgKqzv5xkAHVzZXItMQ"}},
		Room: api.Room{
			ID: "arena/match-000001", Fleet: "arena", Name: "match-000001", Instance: "pod-000001", Region: "eu-west", Capacity: 8,
			CreatedAt: api.Time{Time: time.Now()}, Attributes: map[string]string{"mode": "ctf", "map": "harbor"},
			Connect: api.Connect{Host: "203.0.113.7", Port: 7777, Transport: "udp"},
		},
	}
	var ctx fasthttp.RequestCtx
	b.ReportAllocs()
	for b.Loop() {
		ctx.ResetBody()
		if err := WriteJSON(&ctx, &reservation); err != nil {
			b.Fatal(err)
		}
	}
}
