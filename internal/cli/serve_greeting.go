package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/usher-rooms/usher/internal/server"
)

// greet tells of the admin key that usher made. Output that is no terminal is often kept as a log. So a key
// that can be found in its file goes there only once, and only from a front end that no other machine reaches.
func greet(out io.Writer, s *server.Server) {
	key, export := s.MadeAdminKey, s.MadeAdminKey
	switch {
	case s.AdminKeyFile == "":
		fmt.Fprintf(out, signedIn, key, "It lasts until usher stops.", s.URL)
	case isTerminal(out), s.AdminKeyIsNew && s.Loopback:
		fmt.Fprintf(out, signedIn, key, "It is kept in "+s.AdminKeyFile, s.URL)
	default:
		fmt.Fprintf(out, "\nThe admin key is in %s\n\nThe dashboard: %s/ui/\n", s.AdminKeyFile, s.URL)
		key, export = "$USHER_KEY", "$(cat '"+strings.ReplaceAll(s.AdminKeyFile, "'", `'\''`)+"')"
	}
	fmt.Fprintf(out, firstSteps, export, key, s.URL)
}

const signedIn = `
Admin key: %[1]s
%[2]s

The dashboard, signed in: %[3]s/ui/#key=%[1]s
`

const firstSteps = `
Beat a room, and find it:

  export USHER_KEY=%[1]s
  curl -H "Authorization: Bearer %[2]s" %[3]s/v1/envs/dev/fleets/arena/heartbeat -d '{"instance":"my-server","rooms":[{"name":"match-1","capacity":8}]}'
  curl -H "Authorization: Bearer %[2]s" %[3]s/v1/envs/dev/fleets/arena/free-rooms

`
