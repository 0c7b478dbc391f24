// Command usher is a room registry and host for multiplayer games.
package main

import (
	"os"

	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/cli"
)

func main() {
	plain.ShimMain()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
