//go:build unix

package main

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/redis/go-redis/v9"
	"github.com/valyala/fasthttp"
)

// serveYardstick runs the ceiling, which does nothing, or the baseline.
func serveYardstick(kind, redisAddress string) error {
	handler := func(*fasthttp.RequestCtx) {}
	if kind == "baseline" {
		handler = baseline(redis.NewClient(&redis.Options{Addr: redisAddress, PoolSize: connections}))
	}
	server := fasthttp.Server{Handler: handler, ReadBufferSize: 16 << 10}
	return server.ListenAndServe(os.Getenv("USHER_LISTEN"))
}

var plainBeat = redis.NewScript(`
local owner = redis.call("HGET", KEYS[1], "instance")
if owner and owner ~= ARGV[2] then return 0 end
redis.call("HSET", KEYS[1], "instance", ARGV[2], "region", ARGV[3], "session", ARGV[4], "capacity", ARGV[5],
  "players", ARGV[6], "attributes", ARGV[7], "connect", ARGV[8])
redis.call("ZADD", KEYS[2], ARGV[9], ARGV[1])
redis.call("ZADD", KEYS[3], ARGV[10], ARGV[1])
return 1`)

// baseline is the plain way to do this job: decode the beat, and call one script for each room.
func baseline(client *redis.Client) fasthttp.RequestHandler {
	return func(ctx *fasthttp.RequestCtx) {
		var beat struct {
			Instance, Region string
			Rooms            []struct {
				Name, Session       string
				Capacity            int
				Players             []string
				Attributes, Connect json.RawMessage
			}
		}
		if err := json.Unmarshal(ctx.PostBody(), &beat); err != nil {
			ctx.Error(err.Error(), fasthttp.StatusBadRequest)
			return
		}
		for _, room := range beat.Rooms {
			taken, err := plainBeat.Run(context.Background(), client, []string{"room:" + room.Name, "beats", "free"},
				room.Name, beat.Instance, beat.Region, room.Session, room.Capacity, strings.Join(room.Players, ","),
				[]byte(room.Attributes), []byte(room.Connect), time.Now().UnixMilli(), room.Capacity-len(room.Players)).Bool()
			if err != nil || !taken {
				ctx.Error("the room was not taken", fasthttp.StatusServiceUnavailable)
				return
			}
		}
		ctx.SetBodyString(`{"next_beat_ms":5000}`)
	}
}
