package report

import (
	"fmt"
	"strings"
	"testing"
)

func twentyRooms() []byte {
	rooms := make([]string, 20)
	for i := range rooms {
		rooms[i] = fmt.Sprintf(`{"name":"match-%06d","session":"b1946ac9","capacity":8,`+
			`"players":["user-%06[1]d-a","user-%06[1]d-b","user-%06[1]d-c","user-%06[1]d-d"],`+
			`"attributes":{"mode":"ctf","map":"harbor"},"connect":{"host":"203.0.113.7","port":7777,"transport":"udp"}}`, i)
	}
	return []byte(`{"instance":"pod-000001","region":"eu-west","rooms":[` + strings.Join(rooms, ",") + `]}`)
}

func BenchmarkSplit20Rooms(b *testing.B) {
	body, beat := twentyRooms(), new(Beat)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		if err := beat.Split(body); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkDecodeRoom(b *testing.B) {
	beat := new(Beat)
	if err := beat.Split(twentyRooms()); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := beat.Decode(3); err != nil {
			b.Fatal(err)
		}
	}
}
