package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/ping"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// pingTarget is a region that answers each round with what answer returns, unless that is nil.
func pingTarget(t *testing.T, name string, answer func(round int, packet []byte) []byte) api.Region {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		for round := 0; ; round++ {
			packet := make([]byte, 64)
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			go func() {
				if reply := answer(round, packet[:n]); reply != nil {
					conn.WriteTo(reply, from)
				}
			}()
		}
	}()
	return api.Region{Name: name, Host: "127.0.0.1", Port: conn.LocalAddr().(*net.UDPAddr).Port}
}

func clientOfRegions(t *testing.T, regions ...api.Region) *client.Client {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		json.NewEncoder(w).Encode(api.RegionList{Regions: regions})
	}))
	t.Cleanup(front.Close)
	c, _ := client.New(client.Options{URL: front.URL})
	return c
}

func TestLatenciesHasTheRegionsThatEchoAndNoOthers(t *testing.T) {
	echo, err := ping.Listen("127.0.0.1:0", nil, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	defer echo.Close()
	got, err := clientOfRegions(t,
		api.Region{Name: "near", Host: "127.0.0.1", Port: echo.Port()},
		pingTarget(t, "far", func(_ int, packet []byte) []byte {
			time.Sleep(150 * time.Millisecond)
			return packet
		}),
		pingTarget(t, "lossy", func(round int, packet []byte) []byte { return map[int][]byte{3: packet}[round] }),
		pingTarget(t, "silent", func(int, []byte) []byte { return nil }),
		pingTarget(t, "no-echo", func(int, []byte) []byte { return []byte("hello") }),
	).Latencies(t.Context())
	if !slices.Equal(slices.Sorted(maps.Keys(got)), []string{"far", "lossy", "near"}) || got["far"] < 150 || got["far"] > 2000 {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestLatenciesThatWereCutShortAreAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := clientOfRegions(t, pingTarget(t, "eu", func(int, []byte) []byte {
		cancel()
		return nil
	}))
	if got, err := c.Latencies(ctx); !errors.Is(err, context.Canceled) || !errors.Is(err, api.ErrUnavailable) {
		t.Fatalf("got %v, %v", got, err)
	}
}
