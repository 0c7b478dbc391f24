// Examplegame is a game server: players race to guess a number, in lines of text
// over TCP or UDP. Given usher's URL and a key it reports its room and admits by
// ticket; without them it runs alone.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

type config struct {
	bind, port string
	room       string
	capacity   int
	matches    int
	usher      gameserver.Options
}

func main() {
	var c config
	fromEnv := func(value *string, name, variable, fallback, usage string) {
		// The variable is not the flag's default, which --help would show.
		flag.StringVar(value, name, fallback, usage+" ($"+variable+")")
		*value = cmp.Or(os.Getenv(variable), fallback)
	}
	fromEnv(&c.port, "port", "PORT", "7777", "the TCP and UDP port; 0 takes a free one")
	fromEnv(&c.usher.URL, "url", "USHER_URL", "", "where usher is")
	fromEnv(&c.usher.Key, "key", "USHER_KEY", "", "a server key")
	fromEnv(&c.usher.Env, "env", "USHER_ENV", "dev", "the environment")
	fromEnv(&c.usher.Fleet, "fleet", "USHER_FLEET", "guess", "the fleet")
	fromEnv(&c.usher.Region, "region", "USHER_REGION", "", "the region")
	fromEnv(&c.usher.Instance, "instance", "USHER_INSTANCE", "", "this server's name, in place of host name and port")
	fromEnv(&c.usher.Connect.Host, "public-host", "USHER_PUBLIC_HOST", "127.0.0.1", "the host that players are sent to")
	fromEnv(&c.room, "room", "USHER_ROOM", "", "the room's name, in place of guess-PORT")
	flag.StringVar(&c.usher.Connect.Transport, "transport", "tcp", "the transport that players are sent to: tcp or udp")
	flag.StringVar(&c.bind, "bind", "", "the address to listen on (default: all)")
	flag.IntVar(&c.capacity, "capacity", 8, "seats in the room")
	flag.IntVar(&c.matches, "matches", 0, "exit after this many matches (default: never)")
	alone := flag.Bool("no-sdk", false, "run without usher, whatever the variables say")
	flag.Parse()
	if *alone {
		c.usher.URL = ""
	}
	if err := run(c); err != nil {
		log.Fatal(err)
	}
}

func run(c config) error {
	if transport := c.usher.Connect.Transport; transport != "tcp" && transport != "udp" {
		return fmt.Errorf("--transport: %q is not tcp or udp", transport)
	}
	if c.usher.URL != "" && c.usher.Key == "" {
		return errors.New("usher's URL is set, but no key: set --key or USHER_KEY, or use --no-sdk")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	tcp, udp, err := listen(c.bind, c.port)
	if err != nil {
		return err
	}
	defer tcp.Close()
	defer udp.Close()
	c.usher.Connect.Port = tcp.Addr().(*net.TCPAddr).Port

	g := &game{
		room:        gameserver.RoomOptions{Name: cmp.Or(c.room, fmt.Sprint("guess-", c.usher.Connect.Port)), Capacity: c.capacity},
		matchesLeft: c.matches, over: make(chan struct{}),
	}
	if c.usher.URL != "" {
		c.usher.OnKick = g.kick
		c.usher.OnClose = func(_ *gameserver.Room, reason string) { g.stop(reason) }
		c.usher.OnDrain = func(_ *gameserver.Room, drain api.Drain) { g.warn(drain) }
		if g.usher, err = gameserver.New(c.usher); err != nil {
			return err
		}
	}
	if err := g.start(); err != nil {
		return err
	}
	go acceptTCP(tcp, g.serve)
	go acceptUDP(udp, g.serve)
	log.Printf("listening on port %d, TCP and UDP", c.usher.Connect.Port)

	select {
	case <-ctx.Done():
		g.stop("shutdown")
	case <-g.over:
	}
	if g.usher == nil {
		return nil
	}
	stop() // a second signal need not wait for usher
	grace, cancel := context.WithTimeout(context.Background(), 8*time.Second)
	defer cancel()
	return g.usher.Close(grace)
}
