// Examplematchmaker is a small matchmaker that works with usher. It signs nobody
// in, so it is a pattern to copy and not a service to expose.
//
//	POST /play {"player": "ada"}   holds a seat, and answers with the address and the ticket
//	                               (also takes "room", and "regions" or "latencies": {"eu": 21.5})
//	POST /ranked {"party": {"ada": 1310, "bo": 1280}}   seats a party on one team of a 5v5, by rating
//	POST /watch {"player": "cy", "room": "NAME"}        seats a spectator
//	POST /webhook                  takes the fleet's events from usher
//	GET  /results                  lists the matches that ended last
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/usher-rooms/usher/registry/client"
)

type config struct {
	listen, fleet, secret string
	create                bool
	widenEvery            time.Duration
	usher                 client.Options
}

func main() {
	var c config
	fromEnv := func(value *string, name, variable, fallback, usage string) {
		// The variable is not the flag's default, which --help would show.
		flag.StringVar(value, name, fallback, usage+" ($"+variable+")")
		*value = cmp.Or(os.Getenv(variable), fallback)
	}
	flag.StringVar(&c.listen, "listen", "127.0.0.1:8480", "the HOST:PORT to listen on")
	fromEnv(&c.usher.URL, "url", "USHER_URL", "http://127.0.0.1:8470", "where usher is")
	fromEnv(&c.usher.Key, "key", "USHER_KEY", "", "a matchmaker key")
	fromEnv(&c.usher.Env, "env", "USHER_ENV", "dev", "the environment")
	fromEnv(&c.fleet, "fleet", "USHER_FLEET", "guess", "the fleet")
	fromEnv(&c.secret, "webhook-secret", "USHER_WEBHOOK_SECRET", "", "the fleet's webhook secret; without it, no webhook is taken")
	flag.BoolVar(&c.create, "create", false, "have usher host a new room when none has a seat")
	flag.DurationVar(&c.widenEvery, "widen-every", time.Second, "how long a party waits before its skill band widens")
	flag.Parse()
	if err := run(c); err != nil {
		log.Fatal(err)
	}
}

func run(c config) error {
	if c.usher.Key == "" {
		return errors.New("set --key or USHER_KEY to a matchmaker key")
	}
	usher, err := client.New(c.usher)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	s := &seats{usher, c.fleet, c.create, c.widenEvery}
	routes.Handle("POST /play", handler(s, s.play))
	routes.Handle("POST /ranked", handler(s, s.ranked))
	routes.Handle("POST /watch", handler(s, s.watch))
	if c.secret != "" {
		verifier, err := standardwebhooks.NewWebhook(c.secret)
		if err != nil {
			return fmt.Errorf("--webhook-secret is not whsec_ and base64: %w", err)
		}
		results := &results{verifier: verifier}
		routes.HandleFunc("POST /webhook", results.receive)
		routes.HandleFunc("GET /results", results.list)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	server := &http.Server{Handler: http.MaxBytesHandler(routes, 1<<20), ReadTimeout: 30 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return server.Shutdown(grace)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}
