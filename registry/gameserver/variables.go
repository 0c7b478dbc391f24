package gameserver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// configure decides whether the server is hosted, external or alone.
func (s *Server) configure() (err error) {
	if path := os.Getenv("USHER_ROOMS_FILE"); path != "" {
		s.hosting = &hosting{file: roomsFile{path: path}}
	}
	o := &s.options
	if err := o.complete(s.Hosted()); err != nil {
		return err
	}
	if o.URL == "" {
		s.localConfig, err = localConfig()
	} else {
		s.client, err = client.New(client.Options{URL: o.URL, Key: o.Key, Env: o.Env, HTTPClient: o.HTTPClient})
	}
	return err
}

// complete fills the options in from the variables, and checks them.
func (o *Options) complete(hosted bool) error {
	for variable, option := range map[string]*string{
		"USHER_URL": &o.URL, "USHER_KEY": &o.Key, "USHER_ENV": &o.Env,
		"USHER_FLEET": &o.Fleet, "USHER_INSTANCE": &o.Instance, "USHER_REGION": &o.Region,
	} {
		// usher knows a process that it started by these, whatever the game was built with.
		if hosted || *option == "" {
			*option = cmp.Or(os.Getenv(variable), *option)
		}
	}
	switch {
	case hosted && (o.URL == "" || o.Instance == ""):
		return errors.New("USHER_ROOMS_FILE is set without USHER_URL and USHER_INSTANCE; pass on all the USHER_* variables, or none")
	case o.URL == "" && o.Key != "":
		// To run alone would let anyone into a server that was meant to check tickets.
		return errors.New("Options.Key or USHER_KEY is set, but no URL; set Options.URL or USHER_URL, or to run alone, unset the key")
	case o.URL == "":
		return nil
	case o.Fleet == "":
		return errors.New("Options.Fleet or USHER_FLEET is required")
	case hosted:
		// The game knows only the port that it binds. usher keeps the address that a report leaves out.
		o.Connect = api.Connect{String: o.Connect.String, Extra: o.Connect.Extra}
		return nil
	}
	if err := completeConnect(&o.Connect); err != nil || o.Instance != "" {
		return err
	}
	if o.Connect.Port == 0 {
		return errors.New("set Options.Connect.Port or Options.Instance, to tell this server from others on its host")
	}
	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("%w; set Options.Instance", err)
	}
	o.Instance = fmt.Sprintf("%s:%d", host, o.Connect.Port)
	return nil
}

func completeConnect(c *api.Connect) error {
	c.Host = cmp.Or(c.Host, os.Getenv("USHER_PUBLIC_HOST"))
	c.Transport = cmp.Or(c.Transport, os.Getenv("USHER_TRANSPORT"))
	if text := os.Getenv("USHER_PUBLIC_PORT"); c.Port == 0 && text != "" {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return fmt.Errorf("USHER_PUBLIC_PORT: %q is not a port from 1 to 65535", text)
		}
		c.Port = int(port)
	}
	return nil
}
