package lenient

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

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

// BenchmarkScan compares [Doc.Parse] on a beat with the least that jsontext must do in its place: read each token.
func BenchmarkScan(b *testing.B) {
	const room = `{"name":"match-000001","session":"b1946ac9","capacity":8,` +
		`"players":["user-000001-a","user-000001-b","user-000001-c","user-000001-d"],` +
		`"attributes":{"mode":"ctf","map":"harbor"},"connect":{"host":"203.0.113.7","port":7777,"transport":"udp"}}`
	body := []byte(`{"instance":"pod-000001","region":"eu-west","rooms":[` + strings.Repeat(room+",", 19) + room + `]}`)
	b.Run("lenient", func(b *testing.B) {
		var doc Doc
		for b.Loop() {
			if _, err := doc.Parse(body); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("jsontext", func(b *testing.B) {
		var decoder jsontext.Decoder
		for b.Loop() {
			decoder.Reset(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
			for more := true; more; more = decoder.StackDepth() > 0 {
				if _, err := decoder.ReadToken(); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
