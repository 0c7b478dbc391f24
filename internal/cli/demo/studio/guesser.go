package studio

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"time"

	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// playGuessing is a player of the example game, who leaves after a stay or when the server hangs up.
// They take no hints, so that a match lasts some minutes.
func playGuessing(ctx context.Context, address api.Connect, join string, stay time.Duration, random *rand.Rand) {
	ctx, leave := context.WithTimeout(ctx, stay)
	defer leave()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.Host, strconv.Itoa(address.Port)))
	if err != nil {
		return // the room has gone meanwhile
	}
	defer conn.Close()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // however it ends, the visit is over
		leave()
	}()
	_, err = fmt.Fprintln(conn, "join", join)
	for err == nil && wait.For(ctx, sim.Seconds(4, 12).Draw(random)) {
		_, err = fmt.Fprintln(conn, "guess", 1+random.IntN(100))
	}
}
