package lenient

import (
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func BenchmarkDecodeReservation(b *testing.B) {
	body := []byte(`{"players":["user-1","user-2"],"regions":["eu-west"],"attributes":{"mode":"ctf"}}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := Decode(body, new(api.ReservationRequest)); err != nil {
			b.Fatal(err)
		}
	}
}
