// Package examplegame is a game server: players race to guess a number, in lines of text
// over TCP or UDP. The same program runs hosted by usher, as an external server
// that reports to usher, and alone. With --play it is the game's client.
package examplegame

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/registry/gameserver"
)

type config struct {
	bind, port string
	room       string
	capacity   int
	matches    int
	delay      time.Duration
	noSDK      bool
	usher      gameserver.Options
	// play and join are the client's.
	play, join string
}

// Main is the whole program, and exits if it fails. args begins with the program's name.
func Main(args []string) {
	var c config
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	fromEnv := func(value *string, name, variable, fallback, usage string) {
		// The variable is not the flag's default, which --help would show.
		flags.StringVar(value, name, fallback, usage+" ($"+variable+")")
		*value = cmp.Or(os.Getenv(variable), fallback)
	}
	fromEnv(&c.port, "port", "PORT", "7777", "the TCP and UDP port; 0 takes a free one")
	fromEnv(&c.usher.Fleet, "fleet", "USHER_FLEET", "guess", "the fleet")
	fromEnv(&c.usher.Connect.Host, "public-host", "USHER_PUBLIC_HOST", "127.0.0.1", "the host that players are sent to")
	fromEnv(&c.room, "room", "USHER_ROOM", "", "the room's name, in place of guess-PORT; with --play, the room to join")
	// The SDK reads the variables of these by itself.
	flags.StringVar(&c.usher.URL, "url", "", "where usher is ($USHER_URL)")
	flags.StringVar(&c.usher.Key, "key", "", "a server key ($USHER_KEY)")
	flags.StringVar(&c.usher.Env, "env", "", "the environment, in place of dev ($USHER_ENV)")
	flags.StringVar(&c.usher.Region, "region", "", "the region ($USHER_REGION)")
	flags.StringVar(&c.usher.Instance, "instance", "", "this server's name, in place of host name and port ($USHER_INSTANCE)")

	flags.StringVar(&c.usher.Connect.Transport, "transport", "tcp", "the transport that players are sent to, or that --play speaks: tcp or udp")
	flags.StringVar(&c.bind, "bind", "", "the address to listen on (default: all)")
	flags.IntVar(&c.capacity, "capacity", 0, "seats in a room that the game makes (default: 8, and no limit with --no-sdk)")
	flags.IntVar(&c.matches, "matches", 0, "exit after this many matches (default: never)")
	flags.DurationVar(&c.delay, "delay", 0, "wait this long before binding the port, as a large game does")
	flags.BoolVar(&c.noSDK, "no-sdk", false, "know nothing of usher, whatever the variables say, and let anyone in by name")
	flags.StringVar(&c.play, "play", "", "be a player of the server at this HOST:PORT, and send it the lines of standard input")
	flags.StringVar(&c.join, "join", "player", "with --play: the ticket, or a name for a server that checks none")
	_ = flags.Parse(args[1:]) // it exits on an error
	if err := run(c, flags.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(c config, rest []string) error {
	switch transport := c.usher.Connect.Transport; {
	case len(rest) > 0:
		return fmt.Errorf("%q is not a flag; see --help", rest[0])
	case transport != "tcp" && transport != "udp":
		return fmt.Errorf("--transport: %q is not tcp or udp", transport)
	case c.capacity < 0:
		return fmt.Errorf("--capacity: %d is less than 0", c.capacity)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if c.play != "" {
		return play(ctx, c)
	}
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(c.delay):
		return host(ctx, c)
	}
}

func host(ctx context.Context, c config) error {
	tcp, udp, err := listen(c.bind, c.port)
	if err != nil {
		return err
	}
	defer tcp.Close()
	defer udp.Close()
	c.usher.Connect.Port = tcp.Addr().(*net.TCPAddr).Port

	g, err := newGame(c)
	if err != nil {
		return err
	}
	go acceptTCP(tcp, g.serve)
	go acceptUDP(udp, g.serve)
	log.Printf("listening on port %d, TCP and UDP", c.usher.Connect.Port)

	select {
	case <-ctx.Done():
		g.shutDown()
	case <-g.over:
	}
	if g.usher != nil {
		grace, cancel := context.WithTimeout(context.Background(), 8*time.Second)
		defer cancel()
		// The game did nothing wrong, and another exit code than 0 would count as a crash.
		if err := g.usher.Close(grace); err != nil {
			log.Print(err)
		}
	}
	return nil
}
